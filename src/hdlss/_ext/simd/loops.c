/* Compiled once for each instruction set, which HDLSS_PATH names. */
#include "loops.h"

#include "corex_loops.h"
#include "glasso_loops.h"
#include "predictive_loops.h"

#define QUOTE(word) #word
#define NAME_OF(path) QUOTE(path)
#define JOIN(left, right) left##right
#define TABLE_OF(path) JOIN(hdlss_loops_, path)

const hdlss_loops TABLE_OF(HDLSS_PATH) = {
    .name = NAME_OF(HDLSS_PATH),
    .fit_quadratics = fit_quadratics,
    .mark_hits = mark_hits,
    .count_hits = count_hits,
    .claim_hits = claim_hits,
    .add_evidence = add_evidence,
    .add_scaled = add_scaled,
    .combine_rows = combine_rows,
    .list_breaches = list_breaches,
    .spread_rows = spread_rows,
    .take_lanes = take_lanes,
    .add_student_term = add_student_term,
};
