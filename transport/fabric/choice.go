package fabric

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// choice is an operator's answer to an ErrUncertain.
type choice string

const (
	chooseOldest    choice = "oldest"
	chooseNewer     choice = "newer"
	chooseWatermark choice = "watermark"
	chooseEnd       choice = "end"

	chooseResend choice = "resend"
	chooseSkip   choice = "skip"
)

// choices are keyed by token. A token names one doubt, so a choice that is left in a URL answers no later one.
type choices map[string]choice

const tokenBytes = 8

func tokenOf(epoch, number uint64, names ...string) string {
	return fmt.Sprintf("%0*x", tokenBytes, uint32(xxhash.Sum64String(fmt.Sprint(epoch, number, names))))
}

// parseChoices reads TOKEN:CHOICE[,TOKEN:CHOICE...].
func parseChoices(text string) (choices, error) {
	if text == "" {
		return nil, nil
	}
	known := []choice{chooseNewer, chooseWatermark, chooseOldest, chooseEnd, chooseResend, chooseSkip}
	parsed := choices{}
	for item := range strings.SplitSeq(text, ",") {
		token, chosen, _ := strings.Cut(item, ":")
		if len(token) != tokenBytes || !slices.Contains(known, choice(chosen)) {
			return nil, fmt.Errorf("resume must be TOKEN:CHOICE, with the token that the log gave, and one of %v", known)
		}
		parsed[token] = choice(chosen)
	}
	return parsed, nil
}
