// Package compat has only tests. They open what each release has written, and
// replay what it has said, with today's code. docs/testing.md describes them.
package compat
