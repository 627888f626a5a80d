// Answers one sample. x has its value of each input, with NaN for a missing one, and a
// level's number from 0 for a category. The model numbers inputs and classes from 1.
"use strict";

const hdlssAnswer = (() => {
  const isKnown = (value) => !Number.isNaN(value);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const mean = (values) => sum(values) / values.length;
  const largest = (values) => Math.max(...values.filter(isKnown));
  const clip = (value, low, high) => Math.min(Math.max(value, low), high);
  const where = (values, test) => [...values.keys()].filter((j) => test(values[j], j));
  const take = (values, places) => places.map((j) => values[j]);
  const membersOf = (part) => part.members.map((number) => number - 1);
  const logSumExp = (x) => largest(x) + Math.log(sum(x.map((v) => Math.exp(v - largest(x)))));
  const unevenness = (x) => Math.sqrt(mean(x.map((v) => (v - mean(x)) ** 2))) / mean(x);
  const typical = (assay) => assay.method === "counts" ? assay.profile : assay.profile.map(Math.exp);
  const nUsed = (assay) => sum(assay.used);

  function areWhole(x) {
    const positive = x.filter((value) => value > 0);
    return 2 * positive.filter(Number.isInteger).length >= positive.length;
  }

  // The size of a change in the scores, less what the classes share.
  function apart(change) {
    const shared = change.length > 1 ? mean(change) : 0;
    return sum(change.map((value) => Math.abs(value - shared)));
  }

  // Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix.
  function solve(matrix, right) {
    const rows = matrix.map((row, i) => [...row, ...right[i]]);
    for (const i of rows.keys()) {
      const pivot = rows[i].map((value) => value / rows[i][i]);
      for (const k of rows.keys()) {
        const factor = rows[k][i];
        rows[k] = k === i ? pivot : rows[k].map((value, j) => value - factor * pivot[j]);
      }
    }
    return rows.map((row) => row.slice(matrix.length));
  }

  // ---- Could these be raw values of their kind? ----

  function looksLogged(all, assay, limits) {
    const used = where(assay.used, Boolean);
    const x = take(all, used), usual = take(typical(assay), used);
    const seen = where(x, (value, j) => Math.abs(value) > 0 && usual[j] > 0);
    const isShrunk = assay.kind === "proportions" || largest(usual) > 2 * largest(x);
    if (largest(x) <= 0 || seen.length < limits.least_judged) return false;
    if (Math.max(largest(x), ...seen.map((j) => -x[j])) > limits.largest_log) return false;
    if (!isShrunk && !x.some((value) => value < 0)) return false;
    if (mean(seen.map((j) => x[j] < 0)) > limits.most_negative) return true;
    const up = seen.filter((j) => x[j] > 0);
    return !areWhole(take(x, up)) &&
      unevenness(take(x, up)) < limits.logged_unevenness * unevenness(take(usual, up));
  }

  function faultOf(x, assay, limits) {
    if (assay.method === "none" || ["other", "spectra"].includes(assay.kind)) return "";
    const known = x.filter((value, j) => assay.used[j] && isKnown(value));
    const precision = sum(assay.precision.filter((_, j) => assay.used[j]));
    const mayBeZero = assay.is_part && precision <= limits.never_zero;
    if (!known.length) return "";
    if (looksLogged(x, assay, limits)) return "logged";
    if (known.some((value) => value < 0)) return "negative";
    return known.every((value) => value === 0) && !mayBeZero ? "empty" : "";
  }

  function areLogsForAPanel(x, assay, limits) {
    if (!["counts", "intensities"].includes(assay.kind) || !assay.is_part) return false;
    const up = where(x, (value) => value > 0);
    return !areWhole(x) && largest(x) > 1 && largest(x) <= limits.largest_log &&
      up.length >= Math.min(limits.least_compared, x.length) &&
      limits.shallower * sum(x.filter(isKnown)) < sum(take(typical(assay), up));
  }

  // Blanks the raw values that cannot be. The remarks say why, by input.
  function screen(x, model, found) {
    const {inputs, limits, steps} = model;
    const blank = (places, remark) => places.forEach((j) => {
      if (isKnown(x[j])) found.remarks[j] = remark;
      x[j] = NaN;
    });
    for (const assay of steps.assays) {
      const own = membersOf(assay), fault = faultOf(take(x, own), assay, limits);
      if (fault) blank(fault === "negative" ? own.filter((j) => x[j] < 0) : own, fault);
      if (fault === "logged") found.isOtherScale = true;
      if (fault === "empty" && !inputs.assay.some(Boolean)) found.isEmpty = true;
    }
    const measured = x.filter((value, j) => inputs.is_measured[j] && isKnown(value + inputs.low[j]));
    if (!steps.may_be_zero && measured.length && measured.every((value) => value === 0)) {
      found.isEmpty = true;
    }
    for (const assay of steps.assays) {
      const own = membersOf(assay), values = take(x, own);
      if (areLogsForAPanel(values, assay, limits)) found.isOtherScale = true;
      if (!assay.least_size) continue;
      const size = librarySize(values, assay);
      if (limits.shallower * size < assay.least_size && areWhole(values)) {
        blank(own.filter((_, j) => size * assay.profile[j] < limits.least_reads), "faint");
        found.isShallow = true;
      }
    }
  }

  // ---- Normalisation ----

  function librarySize(x, assay) {
    const seen = where(x, (value, j) => assay.used[j] && isKnown(value) && !(value === 0 && assay.drops_out[j]));
    const observed = sum(seen.map((j) => x[j] * assay.weights[j]));
    const expected = sum(seen.map((j) => assay.profile[j] * assay.weights[j]));
    return nUsed(assay) >= 2 && observed > 0 && expected > 0 ? observed / expected : 1;
  }

  function logSize(logs, assay) {
    const seen = where(logs, (value, j) => assay.used[j] && isKnown(value));
    const total = sum(take(assay.precision, seen));
    if (nUsed(assay) < 2 || !total) return 0;
    return sum(seen.map((j) => assay.precision[j] * (logs[j] - assay.profile[j]))) / total;
  }

  function undetected(areMissing, assay, limits) {
    const used = where(assay.used, Boolean);
    const reliable = used.filter((j) => assay.low_rate[j] < limits.rarely);
    const lost = (sum(take(areMissing, reliable)) + limits.prior_features * assay.lost_rate) /
      (reliable.length + limits.prior_features);
    const hasFailed = used.every((j) => areMissing[j]) &&
      used.reduce((chance, j) => chance * assay.low_rate[j], 1) < limits.never_all_low;
    return areMissing.map((isMissing, j) =>
      isMissing && !hasFailed && assay.low_rate[j] * assay.used[j] > Math.max(lost, limits.rarely));
  }

  // The least-squares polynomial, from a basis that is orthonormal on the seen channels.
  function smoother(positions, seen, degree) {
    const dot = (a, b) => sum(seen.map((j) => a[j] * b[j]));
    const basis = [];
    const fitted = (values) => {
      const amounts = basis.map((term) => dot(term, values));
      return values.map((_, j) => sum(basis.map((term, k) => amounts[k] * term[j])));
    };
    while (basis.length <= degree) {
      let term = positions.map((place, j) => basis.length ? place * basis.at(-1)[j] : 1);
      for (let pass = 0; pass < 2; pass++) {
        term = fitted(term).map((value, j) => term[j] - value);
      }
      const length = Math.sqrt(dot(term, term));
      basis.push(term.map((value) => value / length));
    }
    return fitted;
  }

  const normalizers = {
    none: (x) => x,
    counts(raw, assay) {
      const x = raw.map((value, j) => value <= 0 && assay.drops_out[j] ? NaN : Math.max(value, 0));
      const size = librarySize(x, assay);
      return x.map((value) => Math.log(1 + value / size / assay.pseudo_count));
    },
    intensities(x, assay, limits) {
      const logs = x.map((value) => value > 0 ? Math.log(value) : NaN);
      const size = logSize(logs, assay), isLow = undetected(x.map(Number.isNaN), assay, limits);
      return logs.map((value, j) => Math.max(x[j] <= 0 || isLow[j] ? assay.floor[j] : value - size, assay.limit));
    },
    logs(x, assay) {
      const size = logSize(x, assay);
      return x.map((value) => value - size);
    },
    spectra(x, assay, limits) {
      const seen = where(x, (value, j) => assay.used[j] && isKnown(value));
      if (nUsed(assay) < limits.least_channels) return x;
      if (seen.length < limits.least_channels) return x.map(() => NaN);
      const degree = clip(Math.floor(seen.length / limits.channels_per_term) - 1, 0, limits.degree);
      const smooth = smoother(assay.positions, seen, degree), baseline = smooth(assay.profile);
      const curve = smooth(x).map((value, j) => x[j] - value);
      const usual = sum(seen.map((j) => (assay.profile[j] - baseline[j]) ** 2 + assay.variance[j]));
      const size = Math.hypot(...take(curve, seen));
      const isFlat = size <= limits.tiny * Math.hypot(...take(x, seen));
      return curve.map((value, j) => value * (isFlat ? 0 : Math.sqrt(usual) / size) + baseline[j]);
    },
  };

  // Removes the ways in which the training studies differed.
  function withoutStudies(z, assay) {
    const directions = assay.study_directions, ways = [...directions[0].keys()];
    const product = (k, value) =>
      sum(where(z, isKnown).map((j) => directions[j][k] * assay.study_weights[j] ** 2 * value(j)));
    const gram = ways.map((k) => ways.map((m) => product(k, (j) => directions[j][m])));
    for (const k of ways) gram[k][k] += 1 + 1e-10 * gram[k][k];
    const amounts = solve(gram, ways.map((k) => [product(k, (j) => z[j] - assay.study_centre[j])]));
    return z.map((value, j) => value - sum(ways.map((k) => amounts[k][0] * directions[j][k])));
  }

  function normalize(x, model, found) {
    for (const assay of model.steps.assays) {
      const own = membersOf(assay);
      let z = normalizers[assay.method](take(x, own), assay, model.limits);
      if (assay.study_directions) z = withoutStudies(z, assay);
      if (assay.gain) z = z.map((value, k) => value * assay.gain[k] + assay.offset[k]);
      own.forEach((j, k) => {
        if (isKnown(x[j]) !== isKnown(z[k])) found.remarks[j] ||= isKnown(z[k]) ? "low" : "lost";
        x[j] = z[k];
      });
    }
  }

  // ---- Are the normalised values within reach of the training ranges? ----

  // Logs lie inside the range of raw values, but far under all that was usual.
  function areShrunk(z, inputs, limits) {
    const raw = where(inputs.median, (median, j) => inputs.is_measured[j] &&
      !inputs.is_normalized[j] && isKnown(inputs.low[j]) && median > limits.largest_log);
    const stride = 1 + Math.floor(raw.length / limits.most_compared);
    const seen = raw.filter((j, k) => k % stride === 0 && Math.abs(z[j]) > 0);
    const small = seen.filter((j) => Math.abs(z[j]) < inputs.median[j] / limits.shrunk);
    return seen.some((j) => !Number.isInteger(z[j])) &&
      seen.every((j) => Math.abs(z[j]) <= limits.largest_log) &&
      seen.length >= limits.least_compared && 2 * small.length > seen.length;
  }

  function checkRanges(z, model, found) {
    const {inputs} = model;
    const isFar = z.map((value, j) => value < inputs.far_low[j] || value > inputs.far_high[j]);
    if (areShrunk(z, inputs, model.limits)) found.isOtherScale = true;
    for (const name of new Set(inputs.assay)) {
      const own = where(z, (value, j) => inputs.assay[j] === name && !inputs.is_covariate[j] && isKnown(value + inputs.low[j]));
      const nFar = own.filter((j) => isFar[j] && inputs.is_measured[j]).length;
      if (nFar > 1 && 2 * nFar > own.length) found.isOtherScale = true;
    }
    z.forEach((value, j) => {
      const isTooLow = inputs.is_covariate[j] && value < inputs.far_low[j];
      const couldBe = !isTooLow && inputs.low[j] >= 0 && value >= 0 && value <= inputs.most_possible[j];
      if (!(value < inputs.cap_low[j] || value > inputs.cap_high[j])) return;
      if (isFar[j] && !couldBe && !inputs.is_normalized[j]) {
        [z[j], found.remarks[j]] = [NaN, "impossible"];
      } else if (model.steps.caps_extremes) {
        [z[j], found.remarks[j]] = [clip(value, inputs.cap_low[j], inputs.cap_high[j]), "capped"];
      }
    });
  }

  function squash(z, {inputs, limits, steps}) {
    return z.map((value, j) => {
      if (inputs.levels[j].length) return value;
      const u = clip((value - inputs.median[j]) / inputs.spread[j], -limits.farthest, limits.farthest);
      return ((steps.is_linear ? u : Math.asinh(u)) - inputs.mean[j]) / inputs.sd[j];
    });
  }

  // ---- Scores ----

  function lackedAssays(z, model) {
    const assays = model.inputs.assay.map((name, j) => model.rules[0].uses[j] ? name : "");
    const had = take(assays, where(z, isKnown));
    return [...new Set(assays)].filter((name) => name && !had.includes(name));
  }

  // A sample that lacks an assay gets the first rule that does without it.
  function ruleFor(z, model) {
    const lacked = lackedAssays(z, model);
    const needsLacked = (rule) => rule.uses.some((isUsed, j) => isUsed && lacked.includes(model.inputs.assay[j]));
    return model.rules.find((rule) => !needsLacked(rule)) ?? model.rules[0];
  }

  // In a block with a missing value, the other features get the slopes of their own covariance.
  function aroundGaps(rule, z, blocks) {
    const slopes = [...rule.slopes], intercept = [...rule.intercept];
    for (const block of blocks) {
      const own = membersOf(block), seen = where(take(z, own), isKnown);
      if (seen.length === own.length) continue;
      const covariance = take(block.covariance, seen).map((row) => take(row, seen));
      const solved = solve(covariance, take(block.means, seen));
      own.forEach((j, k) => {
        slopes[j] = intercept.map((_, c) => block.weights[k] * (solved[seen.indexOf(k)]?.[c] ?? 0));
        for (const c of intercept.keys()) {
          intercept[c] += (rule.centre[j] - block.means[k][c] / 2) * (slopes[j][c] - rule.slopes[j][c]);
        }
      });
    }
    return {...rule, slopes, intercept};
  }

  // The scores, and each input's share of them.
  function scored(z, model) {
    const rule = aroundGaps(ruleFor(z, model), z, model.blocks);
    const shares = z.map((value, j) => rule.slopes[j].map((slope) => isKnown(value) ? (value - rule.centre[j]) * slope : 0));
    for (const {input, scores} of rule.tables) {
      if (isKnown(z[input - 1])) shares[input - 1] = scores[z[input - 1]];
    }
    const scores = rule.intercept.map((value, c) => value + sum(shares.map((row) => row[c])));
    return {scores, shares};
  }

  // ---- How far can the scores be trusted? ----

  function trustIn(z, model) {
    const {inputs, limits, steps} = model, {temperature} = model.link;
    const judged = z.filter((value, j) => inputs.is_measured[j] && isKnown(value + inputs.low[j]));
    const nJudged = Math.max(judged.length, 1);
    let trust = 1;
    if (steps.usual_square !== null) {
      const square = sum(judged.map((value) => Math.min(value ** 2, limits.largest_square))) / nJudged;
      const unknown = where(z, (value, j) => inputs.is_covariate[j] && !isKnown(value))
        .map((j) => (inputs.levels[j].length === 2 ? 1 / 4 : 1) * (model.sensitivity[j] / temperature) ** 2);
      trust /= Math.max(square / steps.usual_square, 1) * Math.sqrt(1 + Math.PI / 8 * sum(unknown));
    }
    if (steps.usual_levels !== null) {
      const level = sum(judged) / nJudged, shift = steps.shift_factor * (level - clip(level, ...steps.usual_levels));
      const movedBack = scored(z.map((value, j) => value - shift * inputs.is_measured[j]), model).scores;
      const added = apart(scored(z, model).scores.map((value, c) => value - movedBack[c])) / temperature;
      trust /= Math.sqrt(1 + Math.PI / 8 * added ** 2);
    }
    return trust;
  }

  function reasonToWithhold(z, model, found) {
    const {uses} = model.rules[0], {assay} = model.inputs, lacked = lackedAssays(z, model);
    const weights = model.sensitivity.some(Boolean)
      ? model.sensitivity.map((value) => value / model.link.temperature) : uses;
    const wanted = sum(weights.filter((_, j) => !lacked.includes(assay[j])));
    const coverage = (sum(take(weights, where(z, isKnown))) + 1e-9) / (wanted + 1e-9);
    const known = where(z, (value, j) => uses[j] && isKnown(value));
    if (found.isOtherScale) return "on another scale";
    if (found.isEmpty || (!known.length && !found.isShallow)) return "without values";
    const lacksAll = lacked.length && !known.some((j) => assay[j]);
    return lacksAll || coverage < model.limits.least_coverage ? "too few values" : "";
  }

  // ---- From the scores to the answer, and each input's contribution to it ----

  const links = {
    class({scores, shares}, z, trust, {link}) {
      const ranked = scores.map((score, c) =>
        trust * (score / link.temperature + link.offsets[c]) - link.offsets[c] + link.bias[c]);
      const logits = ranked.map((value, c) => value + link.lean[c]);
      const logs = logits.map((value) => value - logSumExp(logits));
      if (link.positive) {
        const odds = logs[link.positive - 1] - logSumExp(logs.filter((_, c) => c !== link.positive - 1));
        ranked[link.positive - 1] = odds >= link.least_log_odds ? Infinity : -Infinity;
      }
      const called = ranked.findIndex((value) => value >= largest(ranked) - 1e-12);
      const toward = scores.length === 2 ? 1 : called;
      const against = (row) => scores.length === 2 ? row[0] : mean(row);
      return {
        prediction: link.classes[called],
        probabilities: logs.map(Math.exp),
        toward: link.classes[toward],
        contributions: shares.map((row) => (row[toward] - against(row)) * trust / link.temperature),
      };
    },
    number({scores, shares}, z, trust, {link, limits, sensitivity}) {
      const line = (plain) => {
        const score = plain * Math.min(trust / limits.least_whole_trust, 1);
        return link.intercept + link.slope * score + sum(link.knots.map((knot, k) => link.bends[k] * Math.max(score - knot, 0)));
      };
      const inUnits = (value) => link.is_logged ? Math.exp(Math.min(value, link.largest_log)) : value;
      const predict = (plain) => inUnits(line(plain)) * link.smearing;
      const centre = line(scores[0]), prediction = predict(scores[0]), total = sum(shares.flat());
      const lost = sum(take(sensitivity, where(z, Number.isNaN)));
      const kept = trust * (1 - lost / (sum(sensitivity) || 1));
      const width = Math.sqrt(kept * link.half_width ** 2 + (1 - kept) * link.widest ** 2);
      // Where the line bends, the inputs share its mean slope along the way.
      const slope = Math.abs(total) > 1e-9 ? (prediction - predict(scores[0] - total)) / total : trust * link.slope;
      const contributions = shares.map(([share]) => share * slope);
      return {prediction, low: inUnits(centre - width), high: inUnits(centre + width), contributions};
    },
    survival({scores, shares}, z, trust, model, horizon) {
      const {link} = model, prediction = link.intercept + link.slope * trust * scores[0];
      // A cumulative hazard at each of the baseline's times before the horizon, and at that.
      const after = link.times.findIndex((time, k) => k && time >= horizon);
      const part = (horizon - link.times[after - 1]) / (link.times[after] - link.times[after - 1]);
      const along = (baseline, risk) => [...baseline.slice(0, after), baseline[after - 1] + part * (baseline[after] - baseline[after - 1])]
        .map((hazard) => hazard * Math.exp(Math.min(risk, 500)));
      const hazards = along(link.hazards, prediction);
      let total = hazards;
      if (model.competing_rules) {
        const [score] = scored(z, {...model, rules: model.competing_rules}).scores;
        total = along(link.competing_hazards, link.competing_intercept + link.competing_slope * trust * score)
          .map((hazard, k) => hazard + hazards[k]);
      }
      // Of those who leave in each step, the event takes its share of the two hazards.
      const incidence = sum(total.slice(1).map((end, k) => end > total[k]
        ? Math.exp(-total[k]) * -Math.expm1(total[k] - end) * (hazards[k + 1] - hazards[k]) / (end - total[k]) : 0));
      return {
        prediction,
        group: link.groups[link.cuts.filter((cut) => prediction > cut).length],
        incidence,
        contributions: shares.map(([share]) => share * trust * link.slope),
      };
    },
  };

  return (raw, model, horizon) => {
    const x = [...raw], found = {remarks: raw.map(() => "")};
    screen(x, model, found);
    normalize(x, model, found);
    checkRanges(x, model, found);
    const z = squash(x, model), trust = trustIn(z, model), {remarks} = found;
    const reason = reasonToWithhold(z, model, found);
    if (reason) return {reason, remarks};
    const answer = links[model.outcome](scored(z, model), z, trust, model, horizon);
    return {...answer, reason, remarks, trust, lacked: lackedAssays(z, model)};
  };
})();
