package launch

import (
	"context"
	"io"
	"os"
	"time"
)

// InTemporaryGroup gives work a group and a folder, for a limited time, and then ends the one and deletes the other.
func InTemporaryGroup(ctx context.Context, log io.Writer, limit time.Duration, work func(ctx context.Context, group *Group, dir string) error) error {
	dir, err := os.MkdirTemp("", "tandem-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	group, ctx := NewGroup(ctx, log)
	defer group.Close()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return work(ctx, group, dir)
}
