# Readers come here for the figures.
code-fold: true
code-summary: "The code, with its checks"
