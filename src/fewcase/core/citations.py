"""The works that a report can cite."""

SALAZAR = (
    "Salazar A, Vergara L, Vidal E (2023). A proxy learning curve for the Bayes classifier. "
    "Pattern Recognition 136, 109240."
)
GORRIZ = (
    "Górriz JM, Ramírez J, Suckling J, et al. (2017). Case-based statistical learning: a "
    "non-parametric implementation with a conditional-error rate SVM. IEEE Access 5, 11468–11478."
)
WILSON = (
    "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22, 209–212."
)
KORN = (
    "Korn EL, Graubard BI (1998). Confidence intervals for proportions with small expected number "
    "of positive counts estimated from survey data. Survey Methodology 24, 193–201."
)
HAND = (
    "Hand DJ, Till RJ (2001). A simple generalisation of the area under the ROC curve for "
    "multiple class classification problems. Machine Learning 45, 171–186."
)
OJALA = (
    "Ojala M, Garriga GC (2010). Permutation tests for studying classifier performance. "
    "Journal of Machine Learning Research 11, 1833–1863."
)
WESTFALL = "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing. Wiley."
NOGUEIRA = (
    "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection algorithms. "
    "Journal of Machine Learning Research 18(174), 1–54."
)
VOVK = "Vovk V, Gammerman A, Shafer G (2005). Algorithmic Learning in a Random World. Springer."
TRIPOD = (
    "Collins GS, Moons KGM, Dhiman P, et al. (2024). TRIPOD+AI statement: updated guidance for "
    "reporting clinical prediction models that use regression or machine learning methods. "
    "BMJ 385, e078378."
)
