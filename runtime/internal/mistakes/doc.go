// Package mistakes has only tests. Each makes an operator's mistake on real
// processes, does what the logs advise, and checks that no acked write is lost.
package mistakes
