# Calls of the functions for data, each of which is held against the real one on every data frame `d` below.

data_samples <- function() {
  frame <- function(x, n, s, f, b) data.frame(x = x, n = n, s = s, f = factor(f, c("lo", "mid", "hi")), b = b)
  list(
    ordinary = frame(c(2.5, -1, 4, 0.25, 7, 3), c(3L, 1L, 2L, 12L, 1L, 2L), c("b", "a", "C", "b", "a", "d"),
                     c("lo", "hi", "mid", "hi", "lo", "mid"), c(TRUE, FALSE, TRUE, TRUE, FALSE, FALSE)),
    empty = frame(numeric(), integer(), character(), character(), logical()),
    missing = frame(c(NA, 1.5, 2, NA, -3), c(2L, NA, 2L, 5L, NA), c("a", "b", NA, "a", "b"),
                    c("hi", NA, "hi", "lo", "lo"), c(NA, TRUE, FALSE, TRUE, NA)),
    tied = frame(c(1, 1, 2, 1), rep(4L, 4), rep("a", 4), rep("mid", 4), rep(TRUE, 4))
  )
}

data_globals <- function() {
  local(envir = new.env(parent = globalenv()), {
    for (package in c("dplyr", "tidyr", "tibble", "purrr")) {
      if (requireNamespace(package, quietly = TRUE)) {
        list2env(mget(getNamespaceExports(package), asNamespace(package), inherits = TRUE), environment())
      }
    }
    # dplyr's generics of these names only add a step.
    suppressWarnings(rm(union, intersect, setdiff, setequal))
    lookup <- data.frame(s = c("b", "a", "z", "a"), w = c(10, 20, 30, 40), n = c(3L, 1L, 9L, 4L))
    counts <- table(g = c("u", "v", "u"))
    crossed <- table(g = c("u", "v", "u"), h = c(1, 1, 2))
    means <- tapply(c(1, 2, 4), c("a", "b", "a"), mean)
    day <- as.Date("2024-02-27")
    flows <- stats::ts(c(3, 1, 4, 1, 5, 9), start = c(2000, 2), frequency = 4)
    share_below <- stats::ecdf(c(0, 1, 1, 3))
    mean_of <- function(data, column, by) data %>% group_by({{ by }}) %>% summarise(m = mean({{ column }}))
    environment()
  })
}

data_calls <- list(
  frames = alist(
    d, d[c(2, 1), ], d[d$x > 1, ], d[-1, c("x", "f")], d[c(1, 1, 2), ][3:1, ], d[order(d$s, -d$x), ], d[0, ], d[9, ],
    d[, "n"], d[2, "s"], d[[2, "x"]], d[c("x", "b")], d[, "z"],
    d[c(1, 2)[order(c(nrow(d), 5))]][1], d[, -1][2, ],
    d[rev(seq_len(nrow(d))), ][head(rownames(d), 1), ], head(d, 2), tail(d, 2), rownames(d[d$b %in% TRUE, ]),
    row.names(d[c(1, 1), ]), dimnames(d[1:2, 1:2]), as.matrix(d[c("x", "n")]), as.matrix(d[2:1, c("s", "f")]),
    data.matrix(d), is.na(d), d[1:2] * 2, d[1:2] > 1, round(d[1:2] / 3, 1), d[1:2] - d[2:1], colMeans(d[1:2]),
    unique(d[c("n", "s")]), c(d[1:2], k = 1), identical(d, d[seq_len(nrow(d)), ]), sapply(d, is.numeric), droplevels(d),
    t(d[1:2]), attr(d[2:1, ], "row.names"), d[1:2][d[1:2] > 1]
  ),
  assignment = alist(
    `[<-`(d, 2, "x", 9), `[<-`(d, d$n %in% 2, c("x", "n"), 0), `[<-`(d, 1, , list(1, 2L, "z", "hi", NA)),
    `[<-`(d, nrow(d) + 2, "n", 5L), `[<-`(d, nrow(d) + 1, , data.frame(1, 2L, "a", "lo", NA)), `[<-`(d, 1, "new", "a"),
    `[<-`(d, , "y", d$x * 2), `[<-`(d, c("p", "q"), value = list(1, "a")), `[<-`(d, "x", value = NULL),
    `[<-`(d, integer(), "n", 0.5), `[<-`(d, , 6, d$n), `[<-`(d, 1:2, 1:2, matrix(1:4, 2)), `[<-`(d, 1, "f", "none"),
    `[<-`(d, -1, "s", NA), `[<-`(d, 1, nrow(d) %% 2 + 1, 0.5), `[<-`(d, d$x > 1, "n", 0L),
    `[<-`(d[1:2], is.na(d[1:2]), value = 0), `[<-`(d[1:2], , value = lapply(d[1:2], rev)), `[[<-`(d, 1, "n", 7L),
    `$<-`(d, y, 1:2), `$<-`(d, m, cbind(a = d$x, b = d$n)), `$<-`(d[d$b %in% TRUE, ], y, d$x[d$b %in% TRUE]),
    `$<-`(d, f, NULL), `rownames<-`(d, paste0("r", seq_len(nrow(d)))), `row.names<-`(d[2:1, ], NULL),
    `rownames<-`(d, make.unique(c("a", "b", "b", "c"))),
    `colnames<-`(d[1:2], c("u", "v")), {
      results <- data.frame(k = integer(), v = numeric(), label = character())
      for (k in seq_len(nrow(d))) results[k, ] <- list(k, d$x[k], d$s[k])
      results
    }
  ),
  building = alist(
    data.frame(d$x, y = 1), data.frame(d$x, d$n + 1), data.frame(a = d$s, stringsAsFactors = TRUE),
    data.frame(`a b` = d$x, `a b` = d$n), data.frame(`a b` = d$x, check.names = FALSE), data.frame(a = 1:3, b = d$x),
    data.frame(cbind(d$x, d$n)), data.frame(m = cbind(a = d$x, b = d$n), k = d$f), data.frame(d, list(u = d$n)),
    data.frame(v = c(est = sum(d$x)), i = 1L), data.frame(v = c(est = sum(d$x)), i = 1:2),
    data.frame(v = setNames(d$x, d$s)), data.frame(v = d$x[1:2], row.names = c("p", "q")), data.frame(table(d$f)),
    data.frame(m = tapply(d$x, d$f, sum)), data.frame(label = paste("n =", nrow(d)), p = sprintf("%.2f", sum(d$x))),
    as.data.frame(cbind(d$x, n = d$n)), as.data.frame(list(a = d$x, b = d$s)), as.data.frame(d$x),
    as.data.frame(t(sapply(1:3, function(k) c(k = k, v = d$x[k])))),
    as.data.frame(rbind(a = c(u = nrow(d)), b = 2)), cbind(d, k = 1), cbind(d$n, d[1]), cbind(d[2:1, ], d$x[1:2]),
    cbind.data.frame(a = d$x, b = d$s), rbind(d, d), rbind(d[2:1, ], d[1, ]), rbind(NULL, d, data.frame()),
    rbind(d[1, 1:2], c(8, 9)), rbind(d[1:2], list(x = 1L, n = 2)), rbind(d[1, 1:2], list(n = 1L, x = 2)),
    rbind(d["f"], data.frame(f = "new")), rbind(d["f"], data.frame(f = factor(d$s))),
    rbind(a = d[1:2, 1:2], b = d[1, 1:2]), rbind(d[1], d[2]), rbind(d[2, ], d[1, ], make.row.names = FALSE),
    do.call(rbind, split(d, d$f)), stack(d[1:2]),
    do.call(rbind, lapply(seq_len(nrow(d)), function(k) data.frame(k, v = d$x[k], g = d$f[k]))),
    do.call(rbind, lapply(d$n, function(k) if (isTRUE(k > 1)) d[d$n %in% k, ])),
    do.call(rbind, lapply(1:6, function(k) data.frame(g = factor(paste0("g", k)), v = c(est = k * nrow(d))))), {
      results <- data.frame()
      for (k in d$n) results <- rbind(results, data.frame(k = k, half = k / 2))
      results
    }
  ),
  verbs = alist(
    subset(d, x > 1), subset(d, s == "a", c(x, f)), subset(d, select = -s), subset(d, b, n:f), subset(d$x, d$b),
    transform(d, x = -x, y = x + n), transform(d[2:1, ], y = 1), within(d, x[b %in% TRUE] <- 0), within(d, {
      u <- x * 2
      v <- u + n
    }),
    na.omit(na.omit(d)), subset(na.omit(d), x > 1),
    na.omit(d), na.omit(d$x), mean(na.omit(d$x)), tail(na.omit(d$n), 1), na.omit(cbind(d$x, d$n)), na.omit(d$f),
    complete.cases(d), complete.cases(d$x, d$f), merge(d, lookup, by = "s"), merge(d, lookup),
    merge(d, lookup, by = "s", all = TRUE), merge(d, lookup, by = "n", all.x = TRUE),
    merge(d[1:2], data.frame(a = 1:2, b = 3)), merge(d, lookup, by.x = "s", by.y = "s", sort = FALSE),
    merge(d[c("f", "x")], d[c("f", "n")]), merge(d, lookup, all.y = TRUE),
    merge(rbind(d, d, d), rbind(lookup, lookup), by = "s")
  ),
  factors = alist(
    factor(d$s), factor(d$n), factor(d$x), factor(d$b), factor(d$f), factor(d$n * 1000), as.factor(d$n %% 2),
    factor(d$s, c("b", "a")), factor(d$n, 1:3, c("one", "two", "two")), factor(d$b, labels = c("no", "yes")),
    factor(d$n, labels = "g"), factor(d$s, exclude = NULL), factor(d$s, exclude = "a"), factor(d$n, unique(d$n)),
    ordered(d$s), as.ordered(d$f), addNA(d$f), gl(2, nrow(d)), gl(3, 2, nrow(d), c("a", "b", "c")), droplevels(d$f),
    relevel(d$f, "hi"), relevel(factor(d$s), "b"), relevel(d$f, 2), interaction(d$f, d$b),
    interaction(d$s, d$n, drop = TRUE), interaction(d[c("f", "s")], sep = "_", lex.order = TRUE),
    `levels<-`(d$f, c("a", "a", "b")), `levels<-`(d$f, list(low = "lo", rest = c("mid", "hi"))),
    `[<-`(d$f, 1, value = "hi"), `[<-`(d$f, 2, value = "zz"), c(d$f, factor(d$s)), cut(d$x, c(-Inf, 0, 2, Inf)),
    cut(d$x, 3), cut(d$x, c(4, 0, 1), right = FALSE, include.lowest = TRUE),
    cut(d$x, quantile(c(d$x, 0), c(0, 0.5, 1), na.rm = TRUE), include.lowest = TRUE), cut(d$n, 0:3, labels = FALSE),
    cut(d$x, c(0, 2, 9), c("small", "large"), ordered_result = TRUE), factor(d$n) == 2, summary(d$f),
    as.numeric(as.character(factor(d$x))), as.integer(levels(factor(d$n))), {
      bins <- cut(d$x, 2)
      c(sum(bins == levels(bins)[1]), nlevels(factor(bins)))
    }
  ),
  tables = alist(
    table(d$s), table(d$f), table(d$n), table(d$x), table(d$f, d$b), with(d, table(s, k = n, b)), table(d[c("f", "s")]),
    table(d$s, useNA = "ifany"), table(d$b, useNA = "always"), table(d$f, exclude = NULL), table(d$f, dnn = "level"),
    table(d$s)["a"], table(d$f)[2:3], table(d$f)[["hi"]], table(d$f, d$b)[1, ], table(d$f, d$f)[1:2, 2:3],
    table(d$f)[table(d$f) > 1], sort(table(d$s), decreasing = TRUE), rev(table(d$f)), head(table(d$f), 1),
    names(which.max(table(d$s))), as.numeric(names(table(d$x))), table(d$f) / nrow(d), table(d$f) > 1, sqrt(table(d$f)),
    c(table(d$f)), as.vector(table(d$n)), cumsum(table(d$f)), dim(table(d$f)), class(table(d$f) > 0),
    dimnames(with(d, table(f, b))), t(table(d$f, d$s)), diag(table(d$f, d$f)), rowSums(table(d$f, d$s)),
    prop.table(table(d$f)), proportions(with(d, table(f, s)), 1), prop.table(cbind(d$x, 1), 2),
    margin.table(with(d, table(f, s)), 2), as.data.frame(table(d$f)), as.data.frame(with(d, table(f, g = rev(f)))),
    xtabs(~ f + s, d), xtabs(x ~ f, data = d), xtabs(n ~ s, d, subset = x > 0), unclass(table(d$f)),
    rbind(table(d$f), table(rev(d$f))), `[<-`(table(d$f), 1, 0L), `names<-`(table(d$f), c("a", "b", "c")),
    counts * nrow(d), crossed[, 1] + nrow(d), means[d$s], d$x - means["a"], table(cut(d$x, 2)),
    ifelse(table(d$f) > 1, 1, 0), sapply(1:2, function(k) table(d$f) * k), Reduce(`+`, list(table(d$f), table(d$f))),
    median(table(d$f))
  ),
  groups = alist(
    split(d$x, d$f), split(d, d$s), split(d$x, list(d$b, d$f), drop = TRUE), split(d$x, 1:2), split(d[1], ~ d$n),
    sapply(split(d$x, d$f), sum), split(d$x, d$f)$hi, lengths(split(d$s, d$f)),
    unlist(split(d$n, d$s), use.names = FALSE), unsplit(lapply(split(d$x, d$s %in% "a"), cumsum), d$s %in% "a"),
    unsplit(split(d, d$s %in% "a"), d$s %in% "a"), tapply(d$x, d$f, mean), tapply(d$x, d$s, mean, na.rm = TRUE),
    tapply(d$n, d$n, length), tapply(d$s, d$f, head, 1), tapply(d$x, list(d$f, d$b), sum),
    tapply(d$x, d[c("f", "s")], max, default = 0), tapply(d$x, d$f, range), tapply(d$x, d$f),
    tapply(d$x, cut(d$x, 2), sum), tapply(d$x, d$f, sum)[d$f], sort(tapply(d$x, d$s, sum)), ave(d$x, d$f),
    ave(d$n, d$s, d$b, FUN = cumsum), ave(d$x), by(d$x, d$f, sum), by(d, d["s"], function(p) sum(p$x * p$n)),
    do.call(rbind, by(d, d$f, function(p) data.frame(k = nrow(p), m = sum(p$x)))), rowsum(d$x, d$f),
    rowsum(d[1:2], d$s, na.rm = TRUE), rowsum(cbind(a = d$x, b = d$n), d$n, reorder = FALSE), aggregate(x ~ f, d, mean),
    aggregate(d$x, list(d$s), sum), aggregate(cbind(x, n) ~ s + b, data = d, FUN = max),
    aggregate(. ~ f, d[c("x", "n", "f")], sum), aggregate(d[1:2], by = list(k = d$n, d$f), FUN = length),
    aggregate(x ~ n, d, function(v) c(a = min(v), b = max(v))), aggregate(x ~ s, d, sum, subset = n > 1),
    aggregate(f ~ s, d, function(v) v[1])
  ),
  strings = alist(
    paste0("g", d$n), paste(d$s, d$n, sep = "_"), paste(d$f, d$b), paste0("v", d$x), sprintf("%03d", d$n),
    as.character(d$n * 500L), as.character(d$n * 1e4), as.character(d$x), as.character(d$b), paste(d$s, collapse = "+"),
    paste(d$s[1:2], collapse = "") == "ba", toupper(d$s), nchar(setNames(d$s, d$s)), substr(paste0("id", d$n), 3, 9),
    grepl("1", d$n), paste0("g", d$n) == "g12", paste0("g", d$n) %in% c("g1", "g2"), sort(paste0("g", d$n)),
    factor(paste0("g", d$n)), as.integer(sub("g", "", paste0("g", d$n))), as.numeric(d$s), sort(d$s), order(d$s, d$x),
    sort(d$s, decreasing = TRUE, method = "radix"), rank(d$s), d$s < "b", c(d$s, d$n), d$n == "2",
    match(d$n, c("2", "1")), ifelse(d$b, "yes", NA), `[<-`(d$s, 1, NA), `[<-`(d$n, 1, "a"), setNames(d$x, d$n),
    cbind(d$s, d$n), setNames(d$x, paste0("k", seq_along(d$x)))["k2"], sapply(c(d$x, 1), function(v) paste("at", v))
  ),
  vectors = alist(
    rle(d$n), rle(d$s)$lengths, rle(setNames(d$b, d$s)), inverse.rle(rle(d$x)), embed(d$n, 2),
    embed(cbind(d$x, d$n), 3), max.col(cbind(d$x, d$n), "first"), max.col(cbind(d$x, 1), "last"),
    max.col(cbind(d$x + 0.125, d$n)), approx(d$x, d$n, c(-5, 1, 2.25, NA)), approx(d$x, n = 4),
    approx(d$x, d$n, 0:4, "constant", rule = 2, f = 0.5, ties = max),
    approxfun(d$n, d$x, yleft = 0, ties = mean)(c(0, 1.5, 20)), ecdf(d$x)(c(-9, 1, NA, 2.5)), share_below(d$x),
    fivenum(d$x), fivenum(d$n, na.rm = FALSE), summary(d$x), summary(d$n)[2:3], summary(d$x)[["Mean"]],
    density(d$x, na.rm = TRUE)$bw, density(d$x, 0.5, n = 4, from = 0, to = 2, na.rm = TRUE)[c("x", "y")], Re(d$n),
    Mod(d$x), sequence(seq_len(nrow(d)), 2L), rep(d$s, seq_len(nrow(d))), setequal(d$s, c("a", "b"))
  ),
  times = alist(
    sapply(day + c(d$n, 1), is.numeric), unlist(list(a = day, day + d$n)),
    day + d$n, (day + d$n)[-1], day + d$n - day, as.numeric(day + d$n - day, units = "weeks"), day + d$n > "2024-02-28",
    diff(day + d$n), range(day + d$n, na.rm = TRUE), mean(day + d$n), sort(day + d$n), unique(day + d$n),
    c(day, day + d$n), format(day + d$n, "%m"), table(day + d$n), difftime(day + d$n, day, units = "weeks"),
    (day + d$n - day) * 2, sum(day + d$n - day), as.Date(d$n, origin = "2020-01-01"),
    data.frame(when = day + d$n, d$x)[d$n %in% 1:2, ], `[<-`(day + d$n, 1, value = NA), flows[d$n],
    ifelse(flows > nrow(d), 1, 0), flows * nrow(d),
    diff(flows + nrow(d)), time(ts(d$x, 2001, frequency = 12)), cycle(flows + nrow(d)), window(flows - nrow(d), 2001),
    median(flows * nrow(d)), flows > nrow(d), embed(flows + nrow(d), 2), frequency(ts(d$n))
  ),
  tibbles = alist(
    tibble(a = d$x, b = a * 2, c = "k"), tibble(d$x, d[2:3]), tibble(a = 1, b = d$x, c = length(a)),
    tibble(a = 1:2, b = d$x), tibble(v = c(est = sum(d$x))), as_tibble(d), as_tibble(d)[1, ], as_tibble(d)[, "x"],
    as_tibble(d)[d$x > 1, 1:2], as_tibble(d)$x, as_tibble(d)$zz, as_tibble(list(a = d$x, b = 1)),
    as_tibble(cbind(a = d$x, b = d$n)), as_tibble(with(d, table(f))), as.data.frame(as_tibble(d)),
    `$<-`(as_tibble(d), y, 1), `$<-`(as_tibble(d), y, 1:2), `[<-`(as_tibble(d), 1, "n", value = 7),
    `[<-`(as_tibble(d), 1, "n", value = 0.5), rbind(as_tibble(d), d), cbind(as_tibble(d), k = 1:2),
    head(as_tibble(d), 2), subset(as_tibble(d), x > 1), na.omit(as_tibble(d)), crossing(a = d$s, d$n),
    crossing(d["b"], k = d$f), as_tibble(na.omit(d)), count(na.omit(d), f), distinct(na.omit(d), f, .keep_all = TRUE),
    group_by(na.omit(d), f),
    expand_grid(a = d$n, b = 1:2), drop_na(d), drop_na(d, x), d$x %>% sum(), d$x %>% rev %>% .[1], d %>% {
      .$x + .$n
    },
    d$n %>% paste("a"), 2 %>% rep(d$n, .)
  ),
  dplyr = alist(
    mutate(d, y = x * 2, x = NULL, z = y + n()), mutate(d[2:1, ], x + 1), mutate(d, y = 1:2),
    filter(d, x > 0, s != "a"), filter(d[c(2, 1, 1), ], .data$n < 3),
    filter(`rownames<-`(d, paste0("r", seq_len(nrow(d)))), b), select(d, f, k = x), select(d, -s),
    select(d, n:f, everything()), select(d, all_of(c("b", "x"))), select(d, where(is.numeric)), rename(d, y = x),
    arrange(d, desc(s), x), arrange(d, f, desc(n)), pull(d, x), pull(d), pull(d, n, s), group_by(d, f, k = n > 1),
    d %>% group_by(s) %>% ungroup(), summarise(d, m = mean(x), k = n(), r = m / k), count(d, s),
    count(d, f, b, sort = TRUE), count(d, k = n %% 2, wt = x), count(d), d %>% group_by(b) %>% count(f),
    d %>% group_by(f) %>% tally(), d %>% group_by(s) %>% summarise(m = mean(x), k = n(), r = m / k),
    d %>% group_by(f, b) %>% summarize(sum(n)),
    d %>% group_by(n, x) %>% summarise(s = first(s), f = last(f), .groups = "drop"),
    d %>% group_by(f) %>% summarise(q = quantile(x, 0.5, na.rm = TRUE)),
    d %>% group_by(f) %>% summarise(across(c(x, n), sum)),
    summarise(d, across(where(is.numeric), list(lo = min, hi = ~ max(.x, 0)))), mutate(d, across(x:n, ~ .x * 2)),
    d %>% group_by(s) %>% mutate(c = x - mean(x), i = row_number(), g = cur_group_id()),
    d %>% group_by(b) %>% mutate(p = lag(s), f = rev(f)) %>% ungroup(), d %>% group_by(f) %>% filter(x == max(x)),
    d %>% group_by(f) %>% select(x), d %>% group_by(f) %>% arrange(x, .by_group = TRUE), slice(d, 2:1), slice(d, -1),
    slice(d, n()), d %>% group_by(f) %>% slice(1), slice_head(d, n = 2), slice_tail(d, prop = 0.5),
    d %>% filter(!is.na(x)) %>% group_by(b) %>% slice_max(x), distinct(d, s, n), distinct(d, f, .keep_all = TRUE),
    slice_sample(d, prop = 1) %>% arrange(x, n, s), dim(slice_sample(d, n = 9)), dim(sample_n(d, 3, replace = TRUE)),
    d %>% group_by(s) %>% slice_sample(prop = 1, replace = TRUE) %>% count(), mean_of(d, x * 2, f),
    filter(d, n > .env$lookup$n[2]), mutate(d, y = (!!day) + n), summarise(d, m = sum(.data[["x"]]))
  ),
  joins = alist(
    bind_rows(d, d), bind_rows(d[1:2], d[2:4]), bind_rows(list(a = d[1], b = d[1]), .id = "from"),
    bind_rows(d[3], d[4]), bind_rows(d["f"], data.frame(f = "new")), bind_rows(d[1], data.frame(x = "a")),
    bind_rows(c(a = nrow(d), b = 2), list(a = 1)), bind_rows(NULL, as_tibble(d), d),
    bind_rows(split(d, d$f), .id = "level"), bind_rows(lapply(d$n, function(k) data.frame(v = c(est = k)))),
    bind_cols(d, k = d$n), bind_cols(d[1], d[1:2]), left_join(d, lookup, by = "s"), left_join(d, lookup),
    left_join(as_tibble(d), lookup[-4, ], c(s = "s")), left_join(d, d[c("x", "n")], by = "n"),
    left_join(d, data.frame(g = c("hi", "lo"), v = 1:2), by = c(f = "g")), inner_join(d, lookup, by = "n"),
    semi_join(d, lookup, "s"), anti_join(d, lookup, c("s", "n"))
  ),
  tidy_vectors = alist(
    if_else(d$b, d$x, 0), if_else(d$b, "y", "n", "?"), if_else(d$b, d$n, 0.5), if_else(d$b, d$f, rev(d$f)),
    case_when(d$x > 2 ~ "big", d$x > 0 ~ d$s, TRUE ~ "rest"), case_when(d$b ~ d$n), case_when(d$b ~ 1, TRUE ~ "a"),
    recode(d$s, a = "x", b = "y"), recode(d$s, a = 1, .default = 0), recode(d$n, `1` = "one"), recode(d$f, lo = "mid"),
    between(d$x, 0, 2.5), lag(d$x), lag(d$n, 2, default = 0), lead(d$f), lead(d$s, default = "end"), coalesce(d$x, 0),
    first(d$x), last(d$s), nth(d$n, -2), n_distinct(d$s), min_rank(d$n), dense_rank(desc(d$x)), ntile(d$x, 4),
    cummean(d$n)
  ),
  purrr = alist(
    map(d$n, ~ .x + 1), map_dbl(d[1:2], sum, na.rm = TRUE), map_int(d$x, ~ 2 * .), map_lgl(d$s, is.na),
    map_chr(d$n, ~ paste0("g", .x)), map_dbl(d$n, ~ c(.x, 1)), map_dbl(split(d, d$f), ~ sum(.x$x)),
    split(d, d$f) %>% map(~ list(k = nrow(.x))) %>% map_int("k"), map2(d$x, d$s, list), map2_dbl(d$x, 2, ~ .x * .y),
    map2_dbl(d$x, 1:2, `+`), pmap_dbl(d[1:2], function(n, x) x - n), pmap(list(d$x, d$n), ~ ..1 + ..2),
    map_dfr(d$n, ~ tibble(k = .x, g = "a")), map_dfr(set_names(c("p", "q")), ~ data.frame(v = nrow(d)), .id = "id"),
    pmap_dfr(d[1:2], function(x, n) c(total = x + n)), imap(d[1:2], ~ .y), reduce(d$n, `+`, .init = 0)
  )
)

# As docs/vocabulary.md says, these can differ.
without_empty_labels <- function(x) {
  if (is.data.frame(x) && nrow(x) == 0) attr(x, "row.names") <- integer()
  if (is.atomic(x) && length(x) == 0) return(if (!is.null(x)) as.vector(x))
  if (is.list(x) && all(names(attributes(x)) == "names")) lapply(x, without_empty_labels) else x
}

# What differs between R and the device for these calls, in one function. With `is_shared`, the samples are rows of one
# data frame that all elements see, and otherwise each is an element of X.
data_differences <- function(calls, is_shared = FALSE) {
  samples <- data_samples()
  globals <- data_globals()
  globals$whole <- do.call(rbind, c(unname(samples), make.row.names = FALSE))
  rows <- split(
    seq_len(nrow(globals$whole)), factor(rep(seq_along(samples), sapply(samples, nrow)), seq_along(samples))
  )
  tried <- lapply(calls, function(call) bquote(tryCatch(list(.(call)), error = function(error) "an error")))
  start <- if (is_shared) quote(d <- whole[d, ])
  f <- eval(bquote(function(d) .(call("{", start, as.call(c(quote(list), tried))))), globals)
  inputs <- if (is_shared) stats::setNames(rows, names(samples)) else samples
  expected <- with_warnings(suppressMessages(lapply(inputs, f)))
  actual <- tryCatch(with_warnings(cl_lapply(inputs, f)), error = conditionMessage)
  labels <- vapply(calls, function(call) substr(deparse1(call), 1, 90), "")
  if (is.character(actual)) return(paste0(toString(labels), ": ", actual))
  problems <- unlist(lapply(names(samples), function(name) {
    found <- Map(
      differences, without_empty_labels(actual$value[[name]]), without_empty_labels(expected$value[[name]]), 1e-10
    )
    found <- lapply(found, as.character)
    paste0(labels, " on ", name, ": ", vapply(found, `[`, "", 1))[lengths(found) > 0]
  }))
  if ((length(actual$warnings) > 0) == (length(expected$warnings) > 0)) return(problems)
  c(problems, paste(toString(labels), "warns", toString(actual$warnings), "instead of", toString(expected$warnings)))
}
