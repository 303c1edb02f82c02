// Package liaison is the client of liaison, the broker that holds the
// credentials of model vendors and git hosts so that lode need not.
//
// A caller presents a short-lived [Warrant] and names an operation. The broker
// calls the provider and relays its [Reply], or answers with a [Refusal].
// A [Route] joins a [Client] to a [Source] of [Credentials], which it asks
// before every attempt, so that a refresh takes effect at once.
//
// Warrants are bearer secrets. Printed, logged or encoded, they read
// "[redacted]".
package liaison
