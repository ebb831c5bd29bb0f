# Writes the tables in this directory: the real tools' output on simulated counts.
# Run with DESeq2 1.38.3, edgeR 3.40.2 and limma 3.54.1. The tests need only the tables.
suppressMessages({library(DESeq2); library(edgeR); library(limma)})
set.seed(1)
dds <- makeExampleDESeqDataSet(n = 150, m = 9, betaSD = 1.5, interceptMean = 6, interceptSD = 3)
dds$condition <- factor(rep(c("A", "C", "B"), each = 3))
write_result <- function(result, name) write.csv(as.data.frame(result), paste0(name, ".csv"))
contrast <- "condition_B_vs_A"

wald <- DESeq(dds, quiet = TRUE)
write_result(results(wald, name = contrast), "deseq2-wald")
for (side in c("greaterAbs", "lessAbs", "greater", "less")) {
  write_result(results(wald, name = contrast, lfcThreshold = 0.585, altHypothesis = side),
       paste0("deseq2-threshold-", side))
}
write_result(results(DESeq(dds, test = "LRT", reduced = ~1, quiet = TRUE), name = contrast), "deseq2-lrt")
write_result(lfcShrink(wald, coef = contrast, type = "normal", quiet = TRUE), "shrunken")

counts <- DGEList(counts(dds), group = dds$condition)
design <- model.matrix(~dds$condition)
counts <- estimateDisp(calcNormFactors(counts[filterByExpr(counts), ]), design)
quasi <- glmQLFit(counts, design)
write_result(topTags(glmQLFTest(quasi, coef = 2), n = Inf), "edger-qlf")
write_result(topTags(glmLRT(glmFit(counts, design), coef = 2), n = Inf), "edger-lrt")
write_result(topTags(exactTest(counts, pair = c("A", "B")), n = Inf), "edger-exact")
write_result(topTags(glmTreat(quasi, coef = 2, lfc = 0.585), n = Inf), "edger-treat")

fit <- lmFit(voom(counts, design), design)
write_result(topTable(eBayes(fit), coef = 2, number = Inf, confint = TRUE), "limma")
write_result(topTreat(treat(fit, lfc = 0.585), coef = 2, number = Inf), "limma-treat")

# Two groups of three, with many genes that have almost no reads.
set.seed(2)
sparse <- makeExampleDESeqDataSet(n = 300, m = 6, betaSD = 1, interceptMean = 1, interceptSD = 3)
write_rounded <- function(result, name) write_result(signif(as.data.frame(result), 7), name)
write_rounded(results(DESeq(sparse, quiet = TRUE)), "sparse-wald")
write_rounded(results(DESeq(sparse, useT = TRUE, quiet = TRUE)), "sparse-use-t")
write_rounded(results(DESeq(sparse, test = "LRT", reduced = ~1, quiet = TRUE)), "sparse-lrt")
write_rounded(results(DESeq(sparse, betaPrior = TRUE, quiet = TRUE), addMLE = TRUE), "sparse-beta-prior")
