/* Counting for the mutual-information kernel. */
#include <string.h>

/* For each of `width` features, adds count * log(count) over its bins among the rows.
 * Byte counters give the most lanes, so they are emptied every 255 rows. */
static void add_cell_terms(ptrdiff_t width, const uint8_t *restrict bins,
                           ptrdiff_t stride, int n_bins, ptrdiff_t n_rows,
                           const ptrdiff_t *restrict rows, const double *restrict xlogx,
                           double *restrict sums)
{
    int32_t counts[HDLSS_TILE], rest[HDLSS_TILE];
    uint8_t matches[HDLSS_TILE];
    for (ptrdiff_t j = 0; j < width; j++)
        rest[j] = (int32_t)n_rows;
    for (int bin = 1; bin < n_bins; bin++) {
        memset(counts, 0, sizeof counts);
        for (ptrdiff_t first = 0; first < n_rows; first += 255) {
            memset(matches, 0, sizeof matches);
            for (ptrdiff_t i = first; i < n_rows && i < first + 255; i++) {
                const uint8_t *restrict row = bins + rows[i] * stride;
                for (ptrdiff_t j = 0; j < width; j++)
                    matches[j] += row[j] == (uint8_t)bin;
            }
            for (ptrdiff_t j = 0; j < width; j++)
                counts[j] += matches[j];
        }
        for (ptrdiff_t j = 0; j < width; j++) {
            sums[j] += xlogx[counts[j]];
            rest[j] -= counts[j];
        }
    }
    for (ptrdiff_t j = 0; j < width; j++)
        sums[j] += xlogx[rest[j]];
}
