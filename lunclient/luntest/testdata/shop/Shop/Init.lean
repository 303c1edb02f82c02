import Linen.Control.Monad.Effect

initialize pure ()

def Shop.one : Control.Monad.Effect.Eff [] Nat := pure 1
