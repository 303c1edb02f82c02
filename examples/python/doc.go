// Package python holds lode.py, a Python client of the HTTP API, and
// walkthrough.py, which plays a session with it. The Go test runs them.
package python
