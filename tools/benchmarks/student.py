"""python student.py NETWORK TABLE [SIDE EPOCHS]: the script that a student would write, which prints a test score."""

import sys
from importlib import import_module

import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

PEERS = {  # for classes, and for numbers
    "perceptron": ("linear_model", "Perceptron", None),
    "logistic": ("linear_model", "LogisticRegression", None),
    "lms": ("linear_model", None, "SGDRegressor"),
    "svm": ("svm", "SVC", None),
    "mlp": ("neural_network", "MLPClassifier", "MLPRegressor"),
}

network, path, *sizes = sys.argv[1:]
table = pd.read_csv(path)
x, x_test, y, y_test = train_test_split(table.iloc[:, :-1], table.iloc[:, -1], test_size=0.2, shuffle=False)
scaler = StandardScaler().fit(x)
x, x_test = scaler.transform(x), scaler.transform(x_test)
if network == "som":
    from minisom import MiniSom

    side, epochs = map(int, sizes)
    som = MiniSom(side, side, x.shape[1], random_seed=0)
    som.train(x, epochs * len(x), random_order=True)
    print(som.quantization_error(x_test))
else:
    if y.dtype.kind == "f":  # as nnviz does; the networks learn poorly without it
        y, y_test = (y - y.mean()) / y.std(), (y_test - y.mean()) / y.std()
    module, *names = PEERS[network]
    model = getattr(import_module(f"sklearn.{module}"), names[y.dtype.kind == "f"])()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    print(model.fit(x, y).score(x_test, y_test))
