"""Lab 5.2: boost a weak SVM to tell the digit 8 from the rest. Needs scikit-learn."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import arena

images, digits = load_digits(return_X_y=True)
train, test, is_eight, test_is_eight = train_test_split(images / 16, digits == 8, random_state=0)

# A strong SVM makes no training error, and would leave nothing to boost.
classifier = arena.boost(train, is_eight, rounds=40, weak_learner=SVC(C=0.1))
match = classifier.match

plt.plot(match.curve_rounds, match.curve("training_error"), label="training error")
for verdict in match.verdicts:
    print(verdict)
    plt.plot(verdict.curve_rounds, verdict.bound_curve, "--", label=verdict.theorem.statement)
print(f"test error {np.mean(classifier.predict(test) != test_is_eight):.2%}")
plt.gca().set(xlabel="round", title="AdaBoost over an SVM: 8 against the rest")
plt.legend()
plt.savefig("boost_digits.png")
