"""The works that a methods paragraph may cite."""

# Each as it is cited in the text, and in full.
_REFERENCES = {
    "Aalen and Johansen 1978": "Aalen OO, Johansen S (1978). An empirical transition "
    "matrix for non-homogeneous Markov chains based on censored observations. "
    "Scandinavian Journal of Statistics 5, 141-150.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the "
    "false discovery rate: a practical and powerful approach to multiple testing. "
    "Journal of the Royal Statistical Society B 57, 289-300.",
    "Breiman 1996": "Breiman L (1996). Stacked regressions. Machine Learning 24, "
    "49-64.",
    "Breiman 2001": "Breiman L (2001). Random forests. Machine Learning 45, 5-32.",
    "Clopper and Pearson 1934": "Clopper CJ, Pearson ES (1934). The use of confidence "
    "or fiducial limits illustrated in the case of the binomial. Biometrika 26, "
    "404-413.",
    "Cohen 1968": "Cohen J (1968). Weighted kappa: nominal scale agreement with "
    "provision for scaled disagreement or partial credit. Psychological Bulletin 70, "
    "213-220.",
    "Cortes and Vapnik 1995": "Cortes C, Vapnik V (1995). Support-vector networks. "
    "Machine Learning 20, 273-297.",
    "Cox 1972": "Cox DR (1972). Regression models and life-tables. Journal of the "
    "Royal Statistical Society B 34, 187-220.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing "
    "the areas under two or more correlated receiver operating characteristic curves: "
    "a nonparametric approach. Biometrics 44, 837-845.",
    "Efron 1977": "Efron B (1977). The efficiency of Cox's likelihood function for "
    "censored data. Journal of the American Statistical Association 72, 557-565.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM (1994). Proportional "
    "hazards tests and diagnostics based on weighted residuals. Biometrika 81, "
    "515-526.",
    "Harrell et al. 1982": "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA (1982). "
    "Evaluating the yield of medical tests. JAMA 247, 2543-2546.",
    "Hoerl and Kennard 1970": "Hoerl AE, Kennard RW (1970). Ridge regression: biased "
    "estimation for nonorthogonal problems. Technometrics 12, 55-67.",
    "Holm 1979": "Holm S (1979). A simple sequentially rejective multiple test "
    "procedure. Scandinavian Journal of Statistics 6, 65-70.",
    "Mantel 1966": "Mantel N (1966). Evaluation of survival data and two new rank "
    "order statistics arising in its consideration. Cancer Chemotherapy Reports 50, "
    "163-170.",
    "Nadeau and Bengio 2003": "Nadeau C, Bengio Y (2003). Inference for the "
    "generalization error. Machine Learning 52, 239-281.",
    "Newcombe 2006": "Newcombe RG (2006). Confidence intervals for an effect size "
    "measure based on the Mann-Whitney statistic. Part 2: asymptotic methods and "
    "evaluation. Statistics in Medicine 25, 559-573.",
    "Nogueira et al. 2018": "Nogueira S, Sechidis K, Brown G (2018). On the stability "
    "of feature selection algorithms. Journal of Machine Learning Research 18(174), "
    "1-54.",
    "Pedregosa et al. 2011": "Pedregosa F et al. (2011). Scikit-learn: machine "
    "learning in Python. Journal of Machine Learning Research 12, 2825-2830.",
    "Rubin 1981": "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9, "
    "130-134.",
    "Smyth 2004": "Smyth GK (2004). Linear models and empirical Bayes methods for "
    "assessing differential expression in microarray experiments. Statistical "
    "Applications in Genetics and Molecular Biology 3, article 3.",
    "Tibshirani and Efron 2002": "Tibshirani RJ, Efron B (2002). Pre-validation and "
    "inference in microarrays. Statistical Applications in Genetics and Molecular "
    "Biology 1, article 1.",
    "Tillander 2013": "Tillander A (2013). Classification models for high-dimensional "
    "data with sparsity patterns. PhD thesis, Stockholm University.",
    "Tsamardinos et al. 2018": "Tsamardinos I, Greasidou E, Borboudakis G (2018). "
    "Bootstrapping the out-of-sample predictions for efficient and accurate "
    "cross-validation. Machine Learning 107, 1895-1922.",
    "Tusher et al. 2001": "Tusher VG, Tibshirani R, Chu G (2001). Significance "
    "analysis of microarrays applied to the ionizing radiation response. PNAS 98, "
    "5116-5121.",
    "Uno et al. 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the "
    "C-statistics for evaluating overall adequacy of risk prediction procedures with "
    "censored survival data. Statistics in Medicine 30, 1105-1117.",
    "Verghese 2020": "Verghese SL (2020). High dimensional low sample size data "
    "analysis: a probabilistic graphical model based approach for feature extraction "
    "and classification. PhD thesis, University of Nottingham Malaysia.",
    "Vickers et al. 2008": "Vickers AJ, Cronin AM, Elkin EB, Gonen M (2008). "
    "Extensions to decision curve analysis, a novel method for evaluating diagnostic "
    "tests, prediction models and molecular markers. BMC Medical Informatics and "
    "Decision Making 8, 53.",
    "Wolbers et al. 2009": "Wolbers M, Koller MT, Witteman JCM, Steyerberg EW (2009). "
    "Prognostic models with competing risks: methods and application to coronary risk "
    "prediction. Epidemiology 20, 555-561.",
    "Wold et al. 2001": "Wold S, Sjostrom M, Eriksson L (2001). PLS-regression: a "
    "basic tool of chemometrics. Chemometrics and Intelligent Laboratory Systems 58, "
    "109-130.",
    "Wu and Smyth 2012": "Wu D, Smyth GK (2012). Camera: a competitive gene set test "
    "accounting for inter-gene correlation. Nucleic Acids Research 40, e133.",
    "Zou and Hastie 2005": "Zou H, Hastie T (2005). Regularization and variable "
    "selection via the elastic net. Journal of the Royal Statistical Society B 67, "
    "301-320.",
}


def cited_in(text: str) -> list[str]:
    """The full reference of each work that the text cites, by author."""
    return [full for short, full in _REFERENCES.items() if short in text]
