# The functions below answer one sample at a time. x has its value of each input, with
# NA for a missing one, and a level's number from 0 for a category.

hdlss_answer <- local({
  largest <- function(x) max(x, -Inf, na.rm = TRUE)
  count <- function(marks) sum(marks, na.rm = TRUE)
  spaced <- function(x, most) x[(seq_along(x) - 1) %% (1 + length(x) %/% most) == 0]
  surely <- function(marks) marks & !is.na(marks)
  are_whole <- function(x) 2 * count(x > 0 & x == floor(x)) >= count(x > 0)
  unevenness <- function(x) sqrt(mean((x - mean(x))^2)) / mean(x)
  typical <- function(assay) {
    if (assay$method == "counts") assay$profile else exp(assay$profile)
  }
  # The size of a change in the scores, less what the classes share.
  apart <- function(change) sum(abs(change - (length(change) > 1) * mean(change)))
  log_sum_exp <- function(x) max(x) + log(sum(exp(x - max(x))))

  # ---- Could these be raw values of their kind? ----

  looks_logged <- function(x, assay, limits) {
    usual <- typical(assay)[assay$used]
    x <- x[assay$used]
    seen <- surely(abs(x) > 0 & usual > 0)
    is_shrunk <- assay$kind == "proportions" || max(usual) > 2 * largest(x)
    if (largest(x) <= 0 || count(seen) < limits$least_judged ||
      largest(x) > limits$largest_log || max(abs(x[seen])) > limits$largest_log ||
      !(is_shrunk || count(x < 0) > 0)) {
      return(FALSE)
    }
    if (mean(x[seen] < 0) > limits$most_negative) {
      return(TRUE)
    }
    up <- seen & x > 0
    mean(x[up] %% 1 == 0) < 0.5 &&
      unevenness(x[up]) < limits$logged_unevenness * unevenness(usual[up])
  }

  fault_of <- function(x, assay, limits) {
    if (assay$method == "none" || assay$kind %in% c("other", "spectra")) {
      return("")
    }
    known <- x[assay$used & !is.na(x)]
    may_be_zero <- assay$is_part && sum(assay$precision[assay$used]) <= limits$never_zero
    if (length(known) == 0) {
      ""
    } else if (looks_logged(x, assay, limits)) {
      "logged"
    } else if (any(known < 0)) {
      "negative"
    } else if (all(known == 0) && !may_be_zero) {
      "empty"
    } else {
      ""
    }
  }

  are_logs_for_a_panel <- function(x, assay, limits) {
    assay$kind %in% c("counts", "intensities") && assay$method != "none" &&
      assay$is_part && !are_whole(x) &&
      largest(x) > 1 && largest(x) <= limits$largest_log &&
      count(x > 0) >= min(limits$least_compared, length(x)) &&
      limits$shallower * sum(x, na.rm = TRUE) < sum(typical(assay)[surely(x > 0)])
  }

  # Blanks the raw values that cannot be, and notes what is wrong with the sample.
  screen <- function(x, model) {
    inputs <- model$inputs
    limits <- model$limits
    found <- list(other_scale = FALSE, empty = FALSE, shallow = FALSE, aside = integer())
    for (assay in model$steps$assays) {
      own <- assay$members
      fault <- fault_of(x[own], assay, limits)
      if (fault == "negative") {
        own <- own[surely(x[own] < 0)]
        found$aside <- sort(c(found$aside, own))
      }
      if (fault != "") x[own] <- NA
      if (fault == "logged") found$other_scale <- TRUE
      if (fault == "empty" && all(inputs$assay == "")) found$empty <- TRUE
    }
    measured <- x[inputs$is_measured & !is.na(inputs$low)]
    if (!model$steps$may_be_zero && count(measured == 0) && !count(measured != 0)) {
      found$empty <- TRUE
    }
    for (assay in model$steps$assays) {
      own <- assay$members
      if (are_logs_for_a_panel(x[own], assay, limits)) found$other_scale <- TRUE
      if (assay$least_size == 0) next
      size <- library_size(x[own], assay)
      if (limits$shallower * size < assay$least_size && are_whole(x[own])) {
        x[own[size * assay$profile < limits$least_reads]] <- NA
        found$shallow <- TRUE
      }
    }
    c(found, list(x = x))
  }

  # ---- Normalisation ----

  library_size <- function(x, assay) {
    seen <- assay$used & !is.na(x) & !(x == 0 & assay$drops_out)
    observed <- sum((x * assay$weights)[seen])
    expected <- sum((assay$profile * assay$weights)[seen])
    if (sum(assay$used) >= 2 && observed > 0 && expected > 0) observed / expected else 1
  }

  log_size <- function(logs, assay) {
    weights <- assay$precision * (assay$used & !is.na(logs))
    if (sum(assay$used) < 2 || sum(weights) == 0) {
      return(0)
    }
    sum(weights * (logs - assay$profile), na.rm = TRUE) / sum(weights)
  }

  undetected <- function(is_missing, assay, limits) {
    reliable <- assay$used & assay$low_rate < limits$rarely
    lost <- (sum(is_missing[reliable]) + limits$prior_features * assay$lost_rate) /
      (sum(reliable) + limits$prior_features)
    has_failed <- all(is_missing[assay$used]) &&
      prod(assay$low_rate[assay$used]) < limits$never_all_low
    is_missing & !has_failed & assay$low_rate * assay$used > max(lost, limits$rarely)
  }

  legendre <- function(positions, degree) {
    basis <- cbind(1, positions, deparse.level = 0)
    for (k in seq_len(degree)[-1]) {
      term <- (2 * k - 1) * positions * basis[, k] - (k - 1) * basis[, k - 1]
      basis <- cbind(basis, term / k)
    }
    basis[, seq_len(degree + 1), drop = FALSE]
  }

  normalizers <- list(
    none = function(x, assay, limits) x,
    counts = function(x, assay, limits) {
      x <- pmax(x, 0)
      x[surely(x == 0 & assay$drops_out)] <- NA
      log(1 + x / library_size(x, assay) / assay$pseudo_count)
    },
    intensities = function(x, assay, limits) {
      logs <- log(ifelse(x > 0, x, NA))
      logs <- logs - log_size(logs, assay)
      is_low <- surely(x <= 0) | undetected(is.na(x), assay, limits)
      pmax(ifelse(is_low, assay$floor, logs), assay$limit)
    },
    logs = function(x, assay, limits) x - log_size(x, assay),
    spectra = function(x, assay, limits) {
      seen <- assay$used & !is.na(x)
      if (sum(assay$used) < limits$least_channels) {
        return(x)
      }
      if (sum(seen) < limits$least_channels) {
        return(x * NA)
      }
      degree <- min(max(sum(seen) %/% limits$channels_per_term - 1, 0), limits$degree)
      basis <- legendre(assay$positions, degree)
      fit <- qr(basis[seen, , drop = FALSE], LAPACK = TRUE)
      smooth <- function(values) drop(basis %*% qr.coef(fit, values[seen]))
      curve <- x - smooth(x)
      baseline <- smooth(assay$profile)
      usual <- sum(((assay$profile - baseline)^2 + assay$variance)[seen])
      size <- sqrt(sum(curve[seen]^2))
      if (size <= limits$tiny * sqrt(sum(x[seen]^2))) size <- Inf
      curve * sqrt(usual) / size + baseline
    }
  )

  # Removes the ways in which the training studies differed.
  without_studies <- function(z, assay) {
    seen <- !is.na(z)
    directions <- assay$study_directions[seen, , drop = FALSE]
    basis <- directions * assay$study_weights[seen]^2
    gram <- crossprod(basis, directions)
    diag(gram) <- diag(gram) + 1 + 1e-10 * diag(gram)
    amounts <- solve(gram, crossprod(basis, (z - assay$study_centre)[seen]), tol = 0)
    z - drop(assay$study_directions %*% amounts)
  }

  normalize <- function(x, model) {
    for (assay in model$steps$assays) {
      z <- normalizers[[assay$method]](x[assay$members], assay, model$limits)
      if (!is.null(assay$study_directions)) z <- without_studies(z, assay)
      if (!is.null(assay$gain)) z <- z * assay$gain + assay$offset
      x[assay$members] <- z
    }
    x
  }

  # ---- Are the normalised values within reach of the training ranges? ----

  # Logs lie inside the range of raw values, but far under all that was usual.
  are_shrunk <- function(z, inputs, limits) {
    raw <- which(inputs$is_measured & !inputs$is_normalized & !is.na(inputs$low) &
      inputs$median > limits$largest_log)
    raw <- spaced(raw, limits$most_compared)
    sizes <- abs(z[raw])
    n_small <- count(sizes > 0 & sizes < inputs$median[raw] / limits$shrunk)
    count(sizes > floor(sizes)) > 0 && largest(sizes) <= limits$largest_log &&
      count(sizes > 0) >= limits$least_compared && 2 * n_small > count(sizes > 0)
  }

  check_ranges <- function(z, model) {
    inputs <- model$inputs
    is_outside <- surely(z < inputs$cap_low | z > inputs$cap_high)
    is_far <- surely(z < inputs$far_low | z > inputs$far_high)
    other_scale <- are_shrunk(z, inputs, model$limits)
    is_judged <- !is.na(z + inputs$low) & !inputs$is_covariate
    for (own in split(which(is_judged), inputs$assay[is_judged])) {
      n_far <- sum(is_far[own] & inputs$is_measured[own])
      if (n_far > 1 && 2 * n_far > length(own)) other_scale <- TRUE
    }
    could_be <- inputs$low >= 0 & z >= 0 & z <= inputs$most_possible &
      !(inputs$is_covariate & z < inputs$far_low)
    is_impossible <- is_far & !could_be & !inputs$is_normalized
    is_capped <- is_outside & !is_impossible & model$steps$caps_extremes
    z[is_capped] <- pmin(pmax(z, inputs$cap_low), inputs$cap_high)[is_capped]
    z[is_impossible] <- NA
    list(
      z = z, other_scale = other_scale,
      aside = which(is_impossible), capped = which(is_capped)
    )
  }

  squash <- function(z, model) {
    inputs <- model$inputs
    farthest <- model$limits$farthest
    u <- pmin(pmax((z - inputs$median) / inputs$spread, -farthest), farthest)
    if (!model$steps$is_linear) u <- asinh(u)
    ifelse(lengths(inputs$levels) > 0, z, (u - inputs$mean) / inputs$sd)
  }

  # ---- Scores ----

  lacked_assays <- function(z, model) {
    assays <- ifelse(model$rules[[1]]$uses, model$inputs$assay, "")
    named <- vapply(model$steps$assays, function(assay) assay$name, "")
    setdiff(intersect(named, assays), assays[!is.na(z)])
  }

  # A sample that lacks an assay gets the first rule that does without it.
  rule_for <- function(z, model) {
    is_lacked <- model$inputs$assay %in% lacked_assays(z, model)
    for (rule in model$rules) {
      if (!any(rule$uses & is_lacked)) {
        return(rule)
      }
    }
    model$rules[[1]]
  }

  # In a block with a missing value, the other features get the slopes of their own covariance.
  around_gaps <- function(rule, z, blocks) {
    for (block in blocks) {
      own <- block$members
      seen <- !is.na(z[own])
      if (all(seen)) next
      slopes <- 0 * block$means
      if (any(seen)) {
        means <- block$means[seen, , drop = FALSE]
        slopes[seen, ] <- solve(block$covariance[seen, seen], means, tol = 0)
      }
      slopes <- slopes * block$weights
      change <- slopes - rule$slopes[own, , drop = FALSE]
      rule$intercept <- rule$intercept +
        colSums((rule$centre[own] - block$means / 2) * change)
      rule$slopes[own, ] <- slopes
    }
    rule
  }

  scores_of <- function(z, model) {
    rule <- around_gaps(rule_for(z, model), z, model$blocks)
    scores <- rule$intercept + colSums((z - rule$centre) * rule$slopes, na.rm = TRUE)
    for (table in rule$tables) {
      level <- z[table$input]
      if (!is.na(level)) scores <- scores + table$scores[level + 1, ]
    }
    scores
  }

  # ---- How far can the scores be trusted? ----

  trust_in <- function(z, model) {
    inputs <- model$inputs
    steps <- model$steps
    temperature <- model$link$temperature
    judged <- spaced(z[inputs$is_measured & !is.na(inputs$low)], model$limits$most_judged)
    judged <- judged[!is.na(judged)]
    n_judged <- max(length(judged), 1)
    trust <- 1
    if (!is.null(steps$usual_square)) {
      square <- sum(pmin(judged^2, model$limits$largest_square)) / n_judged
      variances <- ifelse(lengths(inputs$levels) == 2, 1 / 4, 1)
      unknown <- (variances * (model$sensitivity / temperature)^2)[
        inputs$is_covariate & is.na(z)
      ]
      trust <- 1 / max(square / steps$usual_square, 1) / sqrt(1 + pi / 8 * sum(unknown))
    }
    if (!is.null(steps$usual_levels)) {
      level <- sum(judged) / n_judged
      shift <- steps$shift_factor * (level - min(max(level, steps$usual_levels[1]), steps$usual_levels[2]))
      moved_back <- scores_of(z - shift * inputs$is_measured, model)
      added <- apart(scores_of(z, model) - moved_back) / temperature
      trust <- trust / sqrt(1 + pi / 8 * added^2)
    }
    trust
  }

  reason_to_withhold <- function(z, screened, checked, model) {
    uses <- model$rules[[1]]$uses
    weights <- model$sensitivity / model$link$temperature
    if (all(weights == 0)) weights <- 1 * uses
    lacked <- lacked_assays(z, model)
    wanted <- sum(weights[!model$inputs$assay %in% lacked])
    coverage <- (sum(weights[!is.na(z)]) + 1e-9) / (wanted + 1e-9)
    lacks_all <- length(lacked) > 0 && all(model$inputs$assay[uses] %in% c("", lacked))
    if (screened$other_scale || checked$other_scale) {
      "on another scale"
    } else if (screened$empty || all(is.na(z[uses])) && !screened$shallow) {
      "without values"
    } else if (lacks_all || coverage < model$limits$least_coverage) {
      "too few values"
    } else {
      ""
    }
  }

  # ---- From the scores to the answer ----

  links <- list(
    class = function(z, trust, model, horizon) {
      link <- model$link
      evidence <- scores_of(z, model) / link$temperature + link$offsets
      ranked <- trust * evidence - link$offsets + link$bias
      logs <- ranked + link$lean - log_sum_exp(ranked + link$lean)
      if (!is.null(link$positive)) {
        odds <- logs[link$positive] - log_sum_exp(logs[-link$positive])
        ranked[link$positive] <- if (odds >= link$least_log_odds) Inf else -Inf
      }
      c(list(link$classes[which.max(round(ranked, 12))]), exp(logs))
    },
    number = function(z, trust, model, horizon) {
      link <- model$link
      score <- scores_of(z, model) * min(trust / model$limits$least_whole_trust, 1)
      centre <- link$intercept + link$slope * score +
        sum(link$bends * pmax(score - link$knots, 0))
      lost <- sum(model$sensitivity[is.na(z)])
      kept <- trust * (1 - if (lost > 0) lost / sum(model$sensitivity) else 0)
      width <- sqrt(kept * link$half_width^2 + (1 - kept) * link$widest^2)
      ends <- centre + c(0, -width, width)
      if (link$is_logged) ends <- exp(pmin(ends, link$largest_log))
      list(ends[1] * link$smearing, ends[2], ends[3])
    },
    survival = function(z, trust, model, horizon) {
      link <- model$link
      risk <- link$intercept + link$slope * trust * scores_of(z, model)
      group <- link$groups[1 + sum(risk > link$cuts)]
      times <- c(link$times[link$times < horizon], horizon)
      along <- function(baseline, risk) stats::approx(link$times, baseline, times)$y * exp(min(risk, 500))
      hazards <- along(link$hazards, risk)
      if (is.null(model$competing_rules)) {
        return(list(risk, group, exp(-hazards[length(times)])))
      }
      # Of those who leave in each step, the event takes its share of the two hazards.
      model$rules <- model$competing_rules
      competing <- link$competing_intercept + link$competing_slope * trust * scores_of(z, model)
      total <- hazards + along(link$competing_hazards, competing)
      leaving <- exp(-total[-length(times)]) * -expm1(-diff(total))
      list(risk, group, sum((leaving * diff(hazards) / diff(total))[diff(total) > 0]))
    }
  )

  remark <- function(what, names) {
    rest <- if (length(names) > 5) sprintf(" and %d more", length(names) - 5)
    shown <- paste(utils::head(names, 5), collapse = ", ")
    if (length(names)) paste0(what, ": ", shown, rest)
  }

  # The answer's three or more values, and then its note.
  function(x, new_levels, model, horizon) {
    screened <- screen(x, model)
    checked <- check_ranges(normalize(screened$x, model), model)
    z <- squash(checked$z, model)
    answer <- links[[model$outcome]](z, trust_in(z, model), model, horizon)
    reason <- reason_to_withhold(z, screened, checked, model)
    if (reason != "") {
      return(c(lapply(answer, function(value) value[NA]), reason))
    }
    named <- function(places) model$inputs$short_name[places[model$rules[[1]]$uses[places]]]
    remarks <- c(
      remark("lacks", lacked_assays(z, model)),
      remark("set aside", named(c(screened$aside, checked$aside, new_levels))),
      remark("capped", named(checked$capped)),
      remark("pooled", named(which(x + 1 == vapply(model$inputs$levels, match, 0L, x = model$pooled_level))))
    )
    c(answer, paste(remarks, collapse = "; "))
  }
})
