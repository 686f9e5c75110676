package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Build builds a main package as the file program. Linking takes seconds, so each package's latest
// program is kept in the user's cache, where the go command links it again only if it is stale.
func Build(ctx context.Context, pkg, program string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return link(ctx, pkg, program)
	}
	importPath, err := exec.CommandContext(ctx, "go", "list", "-find", pkg).Output()
	kept := filepath.Join(cache, "tandem", "programs", strings.TrimSpace(string(importPath)), "program.exe")
	if err != nil || os.MkdirAll(filepath.Dir(kept), 0o700) != nil {
		return link(ctx, pkg, program)
	}
	lock := flock.New(kept + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := link(ctx, pkg, kept); err != nil {
		return err
	} else if os.Link(kept, program) == nil || os.Symlink(kept, program) == nil {
		return nil
	}
	return link(ctx, pkg, program)
}

// link leaves out the debugger's tables, which halves its time.
func link(ctx context.Context, pkg, program string) error {
	if output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", program, pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return nil
}
