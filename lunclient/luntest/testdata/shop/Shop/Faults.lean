import Shop

namespace Faults
open Control.Monad.Effect

structure Opaque where
  n : Nat
inductive Ask : Type → Type | ask : Ask Nat
axiom magic : Nat
def fast : Nat := 1
@[implemented_by fast] def slow : Nat := 2
def action : IO Nat := pure 1
partial def hidden (n : Nat) : Nat := if n == 0 then sorry else hidden (n + 1)
structure Coded where
  n : Nat
instance : Lean.ToJson Coded := ⟨fun _ => sorry⟩
instance : Coe Nat (Eff [] Nat) := ⟨pure⟩

def noCodec : Eff [] Opaque := pure ⟨1⟩
def ownEffect : Eff [Ask] Nat := send Ask.ask
def viaSorry : Eff [] Nat := pure Shop.unreached
def viaPartial (n : Nat) : Eff [] Nat := pure (hidden n)
def viaCodec : Eff [] Coded := pure ⟨1⟩
noncomputable def viaAxiom : Eff [] Nat := pure magic
def viaSwap : Eff [] Nat := pure slow
def viaIO : Eff [] Nat := (fun _ => pure 1) action
unsafe def viaUnsafe : Eff [] Nat := pure 1

end Faults
