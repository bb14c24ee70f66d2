# The usual R program for the spline experiment. It prints its CPU seconds, and the mean E_out at df 5.
library(splines)
set.seed(1)
truth <- function(x) 5 - 0.1 * x + 0.004 * x^2 - 0.00003 * x^3
repeats <- 100
e_in <- e_out <- matrix(0, repeats, 30)
seconds <- sum(system.time(
  for (r in seq_len(repeats)) {
    train <- data.frame(x = runif(50, 0, 100))
    train$y <- truth(train$x) + rnorm(50, sd = 0.5)
    test <- data.frame(x = runif(10000, 0, 100))
    test$y <- truth(test$x) + rnorm(10000, sd = 0.5)
    for (df in 1:30) {
      fit <- lm(y ~ ns(x, df = df), data = train)
      e_in[r, df] <- mean(residuals(fit)^2)
      e_out[r, df] <- mean((predict(fit, test) - test$y)^2)
    }
  }
)[c("user.self", "sys.self")])
cat(seconds, mean(e_out[, 5]), "\n")
