import Linen.Control.Reactive

def wiring := input "x" Nat
