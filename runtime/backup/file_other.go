//go:build !linux

package backup

import "errors"

func newUnnamedDraft(string) (draft, error) { return draft{}, errors.ErrUnsupported }
