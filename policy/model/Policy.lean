import Policy.Theorems
