// Package spooling holds the tests of a sender with a spool against real nodes.
package spooling
