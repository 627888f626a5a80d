/* The graphical lasso on several resamples of one small group at once.
 *
 * A cell holds one number for each resample, so every step is a vector instruction
 * however sparse the problem. The resamples share one active set for each column. */
#include "loops.h"
#include "vector_math.h"

#define EACH_LANE _Pragma("omp simd") for (int lane = 0; lane < HDLSS_RESAMPLES; lane++)
#define CELL(array, index) ((array) + (ptrdiff_t)(index) * HDLSS_RESAMPLES)

static inline int any_lane_above(const float *restrict cell, float bound)
{
    int above = 0;
#pragma omp simd reduction(| : above)
    for (int lane = 0; lane < HDLSS_RESAMPLES; lane++)
        above |= !(fabsf(cell[lane]) <= bound);
    return above;
}

static inline void add_product(const float *restrict left, const float *restrict right,
                               float *restrict out)
{
    EACH_LANE out[lane] += left[lane] * right[lane];
}

/* A pass of coordinate descent over the members; 1 if any moved beyond `tolerance`. */
static inline int descend_lanes(ptrdiff_t size, const float *restrict covariance,
                                const float *restrict target, ptrdiff_t n_members,
                                const int32_t *restrict members, float alpha,
                                float tolerance, float *restrict b)
{
    float moved[HDLSS_RESAMPLES] = {0};
    for (ptrdiff_t a = 0; a < n_members; a++) {
        const float *row = CELL(covariance, members[a] * size);
        float *own = CELL(b, members[a]);
        /* Four sums, because one would wait on every product. */
        float s0[HDLSS_RESAMPLES] = {0}, s1[HDLSS_RESAMPLES] = {0};
        float s2[HDLSS_RESAMPLES] = {0}, s3[HDLSS_RESAMPLES] = {0};
        ptrdiff_t c = 0;
        for (; c + 4 <= n_members; c += 4) {
            add_product(CELL(row, members[c]), CELL(b, members[c]), s0);
            add_product(CELL(row, members[c + 1]), CELL(b, members[c + 1]), s1);
            add_product(CELL(row, members[c + 2]), CELL(b, members[c + 2]), s2);
            add_product(CELL(row, members[c + 3]), CELL(b, members[c + 3]), s3);
        }
        for (; c < n_members; c++)
            add_product(CELL(row, members[c]), CELL(b, members[c]), s0);
        EACH_LANE {
            float fitted = (s0[lane] + s1[lane]) + (s2[lane] + s3[lane]);
            float pull = own[lane] + CELL(target, members[a])[lane] - fitted;
            float reach = fabsf(pull) - alpha;
            float shrunk = copysignf(reach > 0.0f ? reach : 0.0f, pull);
            float distance = fabsf(shrunk - own[lane]);
            moved[lane] = distance > moved[lane] ? distance : moved[lane];
            own[lane] = shrunk;
        }
    }
    return any_lane_above(moved, tolerance);
}

static inline ptrdiff_t drop_zeros(ptrdiff_t n_members, int32_t *members, const float *b)
{
    ptrdiff_t kept = 0;
    for (ptrdiff_t a = 0; a < n_members; a++) {
        members[kept] = members[a];
        kept += any_lane_above(CELL(b, members[a]), 0.0f);
    }
    return kept;
}

/* excess = target - W b, four rows of W for each store. */
static inline void fill_excess(ptrdiff_t size, const float *restrict covariance,
                               const float *restrict target, ptrdiff_t n_members,
                               const int32_t *restrict members, const float *restrict b,
                               float *restrict excess)
{
    static const float nothing[HDLSS_RESAMPLES] = {0};
    memcpy(excess, target, (size_t)size * sizeof nothing);
    for (ptrdiff_t first = 0; first < n_members; first += 4) {
        const float *rows[4];
        float w[4][HDLSS_RESAMPLES];
        for (int r = 0; r < 4; r++) {
            const int is_real = first + r < n_members;
            const int32_t member = members[is_real ? first + r : first];
            rows[r] = CELL(covariance, member * size);
            memcpy(w[r], is_real ? CELL(b, member) : nothing, sizeof nothing);
        }
        for (ptrdiff_t k = 0; k < size * HDLSS_RESAMPLES; k += HDLSS_RESAMPLES)
            EACH_LANE excess[k + lane] -=
                (w[0][lane] * rows[0][k + lane] + w[1][lane] * rows[1][k + lane]) +
                (w[2][lane] * rows[2][k + lane] + w[3][lane] * rows[3][k + lane]);
    }
}

/* Solves column j's lasso and updates W. `b` is its coefficients, dense. Returns 1 if W
 * moved by more than `settled`, 0 if not, and -1 if the descent did not converge.
 * `members` and `excess` are working memory, of `size` entries and `size` cells. */
static int update_resampled_column(ptrdiff_t size, ptrdiff_t j,
                                   const float *restrict target, float alpha,
                                   float tolerance, float settled,
                                   float *restrict covariance, float *restrict b,
                                   int32_t *restrict members, float *restrict excess)
{
    const int most_rounds = 60, passes_in_round = 12;
    uint32_t state = (uint32_t)j;
    for (ptrdiff_t k = 0; k < size; k++)
        members[k] = (int32_t)k;
    ptrdiff_t n_members = drop_zeros(size, members, b);
    for (int round = 0, is_moving = 1;; round++) {
        fill_excess(size, covariance, target, n_members, members, b, excess);
        const ptrdiff_t n_before = n_members;
        for (ptrdiff_t k = 0; k < size; k++)
            if (any_lane_above(CELL(excess, k), alpha + tolerance) && k != j &&
                !any_lane_above(CELL(b, k), 0.0f))
                members[n_members++] = (int32_t)k;
        if (!is_moving && n_members == n_before)
            break;
        if (round == most_rounds)
            return -1;
        is_moving = 1;
        for (int pass = 0; pass < passes_in_round && is_moving; pass++) {
            shuffle(n_members, members, &state);
            is_moving = descend_lanes(size, covariance, target, n_members, members, alpha,
                                      tolerance, b);
            n_members = drop_zeros(n_members, members, b);
        }
    }
    float change[HDLSS_RESAMPLES] = {0};
    for (ptrdiff_t k = 0; k < size; k++) {
        if (k == j)
            continue;
        float *in_row = CELL(covariance, j * size + k);
        EACH_LANE {
            float value = CELL(target, k)[lane] - CELL(excess, k)[lane];
            float distance = fabsf(value - in_row[lane]);
            change[lane] = distance > change[lane] ? distance : change[lane];
            in_row[lane] = value;
        }
        memcpy(CELL(covariance, k * size + j), in_row, sizeof change);
    }
    return any_lane_above(change, settled);
}
