namespace Shop

structure Item where
  name : String
  cents : Nat

end Shop
