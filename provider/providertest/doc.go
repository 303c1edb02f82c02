// Package providertest has a strict double of a model server for each wire
// format: "anthropic" (Messages), "openai" (Chat Completions), "responses",
// "gemini" and "pi".
//
// A [Server] refuses what its vendor refuses, with the vendor's status and
// error body: unknown parameters, blank content, calls and results that do not
// pair up, and requests beyond the model's limits. The test decides what the
// model says. Serve it with [net/http/httptest], or put it behind the broker's
// double with liaisontest's AddModel.
//
// The doubles follow the vendors' docs and SDKs, and have not been compared
// with the paid services. They share no code with lode's clients.
//
// # Reasoning
//
// The model's name in a request selects the rules.
//
//   - Claude (Messages, pi, and Chat Completions in OpenRouter's form for a
//     name with "claude") signs each thinking block. From version 5.1 a block is
//     refused if the tools, the system prompt or any content before it has
//     changed, or if a block between it and an earlier one is missing. A name
//     without a version is taken for Opus 5.5. That model always thinks, and
//     the text that it writes before a call comes as a second thinking block.
//   - Responses encrypts reasoning, and refuses it without the item that
//     followed it. Reasoning whose prefix has changed is dropped, not refused.
//   - Gemini (also in Chat Completions, for a name with "gemini") signs the
//     first call of a reply. From version 3 each step of the current turn needs
//     its signature or Google's placeholder. The prefix may change.
//   - DeepSeek (Chat Completions, for a name with "deepseek") needs
//     reasoning_content on every assistant message of a request with tools.
//
// A signature that the server did not issue is refused. Another model's is dropped.
//
// # Images
//
// An image must be inline, in its format's own shape, of the type that it claims,
// and from the user or a tool. A result holds none in Chat Completions (except for
// a name with "mistral"), before Gemini 3, or for Claude if it is an error. Gemini
// takes no GIF, and only Claude an animated one. Claude's limits on sizes and
// numbers apply to Claude. An image costs 1,000 tokens.
//
// # Usage
//
// A token is four bytes of content: tool definitions, text, the reasoning that
// is visible, calls and results. Claude caches up to cache_control breakpoints,
// which the pi gateway sets itself; the other models cache every prefix. Unlike
// a vendor's, the cache has no minimum length and never expires.
package providertest
