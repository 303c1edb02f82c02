import Linen.Control.Monad.Effect

def two : Control.Monad.Effect.Eff [] Nat := pure 2
