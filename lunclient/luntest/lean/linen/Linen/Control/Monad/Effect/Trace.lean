import Linen.Control.Monad.Effect

namespace Control.Monad.Effect.Trace
open Data.OpenUnion

/-- Writing to the caller's log. -/
inductive Trace : Type → Type
  | trace : String → Trace Unit

/-- Add a message to the caller's log. -/
def trace {row} [Member Trace row] (message : String) : Eff row Unit :=
  send (e := Trace) (.trace message)

end Control.Monad.Effect.Trace
