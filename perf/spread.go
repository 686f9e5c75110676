package main

import (
	"cmp"
	"fmt"
	"slices"
)

// spread is some runs' values of one figure, in order.
type spread[T cmp.Ordered] []T

func spreadOf[S any, T cmp.Ordered](samples []S, figure func(S) T) (values spread[T]) {
	for _, s := range samples {
		values = append(values, figure(s))
	}
	slices.Sort(values)
	return values
}

func (s spread[T]) median() T { return s[len(s)/2] }
func (s spread[T]) String() string {
	return fmt.Sprintf("%v (%v to %v)", s.median(), s[0], s[len(s)-1])
}
