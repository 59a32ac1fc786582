"""Labs 6.11: batch and online regression, by mean squared error. Needs scikit-learn.

Give a LIBSVM file, or nothing for scikit-learn's diabetes data. Batch methods learn from the first
half of the rows. Online ones predict each row before they see it. All are scored on the rest.
"""

import sys

import numpy as np
from sklearn import datasets, kernel_ridge, linear_model, preprocessing, svm

import arena
import players
import protocols

if sys.argv[1:]:
    sparse, y = datasets.load_svmlight_file(sys.argv[1])
    x = sparse.toarray()
else:
    x, y = datasets.load_diabetes(return_X_y=True)
half, features = len(y) // 2, x.shape[1]
x = preprocessing.StandardScaler().fit(x[:half]).transform(x)
y = (y - y[:half].mean()) / y[:half].std()
gamma = 1 / (2 * features)

batch = {
    "least squares": linear_model.LinearRegression(),
    "ridge": linear_model.Ridge(),
    "support vectors": svm.SVR(kernel="linear"),
    "kernel least squares": kernel_ridge.KernelRidge(1e-6, kernel="rbf", gamma=gamma),
    "kernel ridge": kernel_ridge.KernelRidge(kernel="rbf", gamma=gamma),
    "kernel support vectors": svm.SVR(gamma=gamma),
}
predictions = {
    name: model.fit(x[:half], y[:half]).predict(x[half:]) for name, model in batch.items()
}

linear = protocols.regression(features, abs(y).max(), intercept=True)
gaussian = protocols.regression(features, abs(y).max(), kernel="gaussian", width=features**0.5)
for game, learner in [
    (linear, players.OnlineRidge()),
    (linear, players.AAR()),
    (gaussian, players.KernelRidge()),
    (gaussian, players.KernelAAR()),
]:
    match = arena.play(game, statistician=learner, nature=players.Replay(signal=x, outcome=y))
    predictions[f"online: {type(learner).__name__}"] = match["prediction"][half:]

for name, predicted in predictions.items():
    print(f"{name:<26}{np.mean((predicted - y[half:]) ** 2):.4f}")
