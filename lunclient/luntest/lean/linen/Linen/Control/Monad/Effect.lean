import Linen.Data.OpenUnion

namespace Control.Monad.Effect
open Data.OpenUnion

/-- A computation that may ask for the effects in `row`. -/
inductive Eff (row : List (Type → Type)) (α : Type) : Type 1
  | protected pure : α → Eff row α
  | protected impure {β : Type} : Union row β → (β → Eff row α) → Eff row α

protected def Eff.bind {row α β} : Eff row α → (α → Eff row β) → Eff row β
  | .pure a, f => f a
  | .impure request resume, f => .impure request fun answer => (resume answer).bind f

instance {row} : Monad (Eff row) where
  pure := .pure
  bind := Eff.bind

/-- Ask for one effect. -/
def send {e row α} [Member e row] (request : e α) : Eff row α :=
  .impure (Member.inj request) .pure

/-- The value of a computation that has no effects. -/
def Eff.run {α} : Eff [] α → α
  | .pure a => a
  | .impure request _ => nomatch request

end Control.Monad.Effect
