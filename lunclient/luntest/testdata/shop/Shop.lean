import Linen.Control.Monad.Effect.Error
import Linen.Control.Monad.Effect.Producer
import Linen.Control.Monad.Effect.Trace

def main : IO Unit := pure ()

namespace Shop
open Control.Monad.Effect

structure Item where
  cents : Nat
  qty : Nat
  deriving Lean.ToJson, Lean.FromJson

def cost (i : Item) : Eff [Error.Error String] Nat :=
  if i.qty == 0 then Error.throwError "empty line" else pure (i.cents * i.qty)

def fee : Unit → Eff [] Nat := fun _ => pure 250

def plus (a b : Nat) : Eff [Trace.Trace] Nat := do
  Trace.trace s!"{a}+{b}"
  pure (a + b)

def echo {row} (x : Option Lean.Json) : Eff row (Option Lean.Json) := pure x

def rescue : Eff [Trace.Trace, Error.Error String] String :=
  Error.catchError (Error.throwError "caught") pure

def shout (n : Nat) : Eff [Trace.Trace] Unit := Trace.trace ("".pushn 'a' n)

partial def climb (n : Nat) : Nat := if n == 0 then 0 else climb (n + 1)

def spin (n : Nat) : Eff [] Nat := pure (climb n)

def drip (xs : List Nat) := Producer.run do
  for x in xs do
    Producer.yield x
    Producer.wait 1000

def burst (n : Nat) := Producer.run (Producer.yieldAll (List.range n))

def tick := Producer.every 500 fun cycle => Producer.yield cycle

def stuck (now : Nat) (_ : Option Nat) : Eff [] (List Nat × Nat × Option Nat) := pure ([1], 0, some now)

def unreached : Nat := sorry

end Shop
