# What is left of a name when its case, spacing and Ensembl version do not count, and
# X900 and 900.0 are 900.
hdlss_feature_key <- function(names, model) {
  names <- tolower(gsub("[[:space:]]+", " ", trimws(names)))
  feature <- sub(model$text$ensembl_version, "\\1", sub(".*:", "", names), perl = TRUE)
  paste0(sub("[^:]*$", "", names), sub(model$text$channel, "\\1\\2", feature, perl = TRUE))
}

# Predicts each row of a data frame or matrix. Columns are matched by name, and others
# are ignored. For survival, `horizon` is the time of interest, in the unit of training.
hdlss_predict <- local({
  name_key <- function(text) tolower(gsub("[[:space:]]+", " ", trimws(text)))

  places_among <- function(given, model) {
    key <- function(names) hdlss_feature_key(names, model)
    wanted <- model$inputs$name
    loose <- ifelse(given %in% wanted, NA, key(given))
    vapply(wanted, function(name) {
      found <- which(given == name)
      if (!length(found)) found <- which(loose == key(name))
      if (length(found) > 1) stop("Several columns match '", name, "'; keep one.", call. = FALSE)
      found[1]
    }, 0L, USE.NAMES = FALSE)
  }

  # A feature that the table lacks was not measured, so it must not count as low.
  without_absent <- function(model, is_absent) {
    inputs <- model$inputs
    lacking <- function(marks) paste0("'", utils::head(inputs$name[marks], 5), "'", collapse = ", ")
    if (any(is_absent & inputs$is_covariate)) {
      stop("The table lacks these covariates: ", lacking(is_absent & inputs$is_covariate),
        ". Add it to the table as one more feature, with NA where it is unknown.",
        call. = FALSE
      )
    }
    is_asked <- inputs$assay %in% c("", inputs$assay[!is_absent])
    lost <- sum(model$sensitivity[is_absent & is_asked])
    if (all(is_absent) ||
      lost > (1 - model$limits$least_column_coverage) * sum(model$sensitivity[is_asked])) {
      stop("The table lacks too many of the model's inputs, such as ", lacking(is_absent),
        ". Each needs a column of that name.",
        call. = FALSE
      )
    }
    model$inputs$is_measured <- inputs$is_measured & !(is_absent & is_asked)
    model$steps$assays <- lapply(model$steps$assays, function(assay) {
      kept <- !(is_absent & is_asked)[assay$members]
      if (assay$method != "none") assay$is_part <- assay$is_part || any(assay$varying[!kept])
      whole <- c(
        "name", "kind", "method", "is_part", "least_size", "pseudo_count", "lost_rate", "limit"
      )
      by_member <- setdiff(names(assay), whole)
      assay[by_member] <- lapply(assay[by_member], function(values) {
        if (is.matrix(values)) values[kept, , drop = FALSE] else values[kept]
      })
      assay
    })
    model$steps$assays <- Filter(function(assay) length(assay$members), model$steps$assays)
    model
  }

  is_blank <- function(cells, model) {
    is.na(cells) | name_key(cells) %in% c(model$text$missing, model$missing_codes)
  }

  as_numbers <- function(cells, name, model) {
    text <- as.character(cells)
    numbers <- if (is.numeric(cells)) cells else suppressWarnings(as.numeric(text))
    is_bad <- !is.finite(numbers) & !is_blank(text, model)
    if (any(is_bad)) {
      stop("'", name, "' holds '", text[is_bad][1], "', which is no finite number.", call. = FALSE)
    }
    is_code <- numbers %in% suppressWarnings(as.numeric(model$missing_codes))
    ifelse(is.finite(numbers) & !is_code, numbers, NA_real_)
  }

  # Numbered from 0. A level that is not named is the pooled one, or else is missing.
  as_levels <- function(cells, levels, model) {
    key <- function(text) {
      is_genotype <- grepl(model$text$genotype, trimws(text), perl = TRUE)
      ifelse(is_genotype, trimws(text), sub("^(-?[0-9]+)\\.0$", "\\1", name_key(text)))
    }
    exact <- match(text <- as.character(cells), levels)
    numbers <- ifelse(is.na(exact), match(key(text), key(levels)), exact)
    pool <- match(model$pooled_level, levels)
    ifelse(is.na(numbers) & !is_blank(text, model), pool, numbers) - 1
  }

  answer_names <- function(model, horizon) {
    if (is.null(model$link$horizon) && !is.null(horizon)) {
      stop("A horizon is for a model of survival.", call. = FALSE)
    }
    last <- max(model$link$times, 0)
    if (!is.null(horizon) && !isTRUE(horizon > 0 && horizon <= last)) {
      stop("The horizon must be above 0 and within the follow-up of ", trimws(paste(last, model$link$unit)), ".", call. = FALSE)
    }
    switch(model$outcome,
      class = paste0("probability_", model$link$classes),
      number = c("low", "high"),
      survival = c("risk_group", sprintf("%s_%g", if (is.null(model$competing_rules)) "survival" else "incidence", horizon))
    )
  }

  function(samples, horizon = hdlss_model$link$horizon, model = hdlss_model) {
    if (!NROW(samples) || is.null(colnames(samples))) {
      stop("The table needs a row for each sample, and named columns.", call. = FALSE)
    }
    columns <- c("prediction", answer_names(model, horizon), "note")
    inputs <- model$inputs
    places <- places_among(enc2utf8(colnames(samples)), model)
    model <- without_absent(model, is.na(places))
    x <- matrix(NA_real_, nrow(samples), length(places))
    is_new <- !is.na(x)
    for (j in which(!is.na(places))) {
      cells <- samples[, places[j], drop = TRUE]
      if (length(inputs$levels[[j]])) {
        x[, j] <- as_levels(cells, inputs$levels[[j]], model)
        is_new[, j] <- is.na(x[, j]) & !is_blank(cells, model)
      } else {
        x[, j] <- as_numbers(cells, inputs$name[j], model)
      }
    }
    rows <- lapply(seq_len(nrow(x)), function(i) {
      hdlss_answer(x[i, ], which(is_new[i, ]), model, horizon)
    })
    answers <- lapply(seq_along(columns), function(k) unname(sapply(rows, `[[`, k)))
    ids <- if (is.null(rownames(samples))) seq_along(rows) else rownames(samples)
    structure(c(list(ids), answers),
      names = c("sample", columns), class = "data.frame", row.names = seq_along(rows)
    )
  }
})

# Reads a table in UTF-8 as a matrix of text: with commas if it is a .csv, else with tabs.
hdlss_read <- function(path, model = hdlss_model) {
  if (!file.exists(path)) stop(path, " does not exist.", call. = FALSE)
  refuse <- function(cause) {
    stop(path, " cannot be read (", cause, "). Save it as .csv with commas, or as .tsv with ",
      "tabs, in UTF-8, with the names in its first line.",
      call. = FALSE
    )
  }
  cells <- tryCatch(
    as.matrix(utils::read.table(path,
      sep = if (grepl("[.]csv([.]gz)?$", path, ignore.case = TRUE)) "," else "\t",
      quote = "\"", comment.char = "", colClasses = "character", na.strings = character(),
      strip.white = TRUE, encoding = "UTF-8", header = TRUE, check.names = FALSE, row.names = NULL
    )),
    error = function(error) refuse(conditionMessage(error))
  )
  cells <- unname(rbind(sub("^\ufeff|^row[.]names$", "", colnames(cells)), cells))
  if (!all(validUTF8(cells))) refuse("it is not UTF-8 text")
  cells <- cells[rowSums(cells != "") > 0, , drop = FALSE]
  inputs <- hdlss_feature_key(model$inputs$name, model)
  are_inputs <- function(names) hdlss_feature_key(names, model) %in% inputs
  if (nrow(cells) < 2 || !any(are_inputs(c(cells[1, ], cells[, 1])))) {
    refuse("neither its first line nor its first column names an input")
  }
  if (sum(are_inputs(cells[-1, 1])) > sum(are_inputs(cells[1, -1]))) cells <- t(cells)
  is_total <- grepl("^(grand )?totals?:?$", cells[nrow(cells), 1], ignore.case = TRUE)
  if (is_total && nrow(cells) > 3) cells <- cells[-nrow(cells), , drop = FALSE]
  named <- grep("^(sample|patient|subject)?[ _.]?(id|name)?$", cells[1, ], ignore.case = TRUE)
  key <- c(named, if (!are_inputs(cells[1, 1])) 1)
  ids <- if (length(key)) cells[-1, key[1]] else seq_len(nrow(cells) - 1)
  values <- cells[-1, , drop = FALSE]
  dimnames(values) <- list(ids, cells[1, ])
  values
}

# Writes predictions as CSV. It replaces only an earlier table of predictions.
hdlss_write <- function(answers, path, model = hdlss_model) {
  if (isTRUE(file.size(path) > 0) && !grepl('^"?sample"?,"?prediction"?,', readLines(path, 1))) {
    stop(path, " exists, and is no table of predictions. Choose another name.", call. = FALSE)
  }
  as_cells <- function(values) {
    if (is.double(values)) {
      return(ifelse(is.na(values), "", sprintf("%.15g", values)))
    }
    text <- ifelse(is.na(values), "", as.character(values))
    # A spreadsheet would run some text as a formula.
    guard <- ifelse(grepl(model$text$formula, text, perl = TRUE), "'", "")
    needs_quotes <- grepl('[",\r\n]', text)
    quote <- ifelse(needs_quotes, '"', "")
    paste0(quote, guard, gsub('"', '""', text, fixed = TRUE), quote)
  }
  header <- paste(as_cells(names(answers)), collapse = ",")
  rows <- do.call(paste, c(unname(lapply(answers, as_cells)), sep = ","))
  writeLines(enc2utf8(c(header, rows)), path, useBytes = TRUE)
}

if (sys.nframe() == 0 && !interactive()) {
  local({
    given <- commandArgs(trailingOnly = TRUE)
    if (!length(given) %in% 2:3) stop("Usage: Rscript model.R in.csv out.csv [horizon]", call. = FALSE)
    horizon <- if (length(given) == 3) as.numeric(given[3]) else hdlss_model$link$horizon
    hdlss_write(hdlss_predict(hdlss_read(given[1]), horizon), given[2])
  })
}
