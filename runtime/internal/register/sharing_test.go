package register

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
)

func valueAt(epoch uint64) Value {
	return Value{Cluster: "c", Origin: "o", Epoch: epoch, Primary: Member{Folder: "f"}}
}

// fussy returns a register whose every call first meets the passing failures that Windows gives.
func fussy(dir string) *File {
	f := NewFile(dir, "p")
	system := f.sharing
	var reads, withdrawals, renames int
	f.sharing = sharing{
		renameHidesTarget: true,
		read: func(path string) ([]byte, error) {
			reads++
			switch reads % 3 {
			case 1:
				return nil, errBusy
			case 2:
				return nil, fs.ErrNotExist
			}
			return system.read(path)
		},
		withdraw: func(path string) error {
			withdrawals++
			if withdrawals == 1 {
				return errBusy
			}
			return system.withdraw(path)
		},
		rename: func(from, to string) error {
			renames++
			if renames%2 == 1 {
				return errBusy
			}
			return system.rename(from, to)
		},
	}
	return f
}

func TestReadsAndSwapsWaitOutAFileThatIsBusyOrHidden(t *testing.T) {
	dir := t.TempDir()
	r := fussy(dir)
	testkit.Must(t, os.MkdirAll(r.path+proposalsSuffix, 0o700))
	testkit.Must(t, os.WriteFile(r.path+proposalsSuffix+"/rival", nil, 0o600))
	var current Value
	for epoch := uint64(1); epoch <= 2; epoch++ {
		next := valueAt(epoch)
		told, swapErr := r.Swap(current, next)
		read, readErr := r.Read()
		testkit.Must(t, errors.Join(swapErr, readErr, r.Probe()))
		if told != next || read != next {
			t.Fatalf("in epoch %d it was told %+v, and read %+v", epoch, told, read)
		}
		current = next
	}
}

func TestAFileThatStaysBusyIsAnErrorAndNotAMissingRegister(t *testing.T) {
	t.Parallel()
	r := NewFile(t.TempDir(), "p")
	r.sharing.read = func(string) ([]byte, error) { return nil, errBusy }
	if got, err := r.Read(); !errors.Is(err, errBusy) {
		t.Errorf("got %+v, error %v", got, err)
	}
}

func TestARenameThatIsRefusedIsNotTakenForARace(t *testing.T) {
	r := NewFile(t.TempDir(), "p")
	renames := 0
	r.sharing.rename = func(string, string) error {
		renames++
		return fs.ErrPermission
	}
	_, err := r.Swap(Value{}, valueAt(1))
	if !errors.Is(err, fs.ErrPermission) || renames != 1 || !errors.Is(r.Probe(), fs.ErrPermission) {
		t.Errorf("got error %v after %d renames", err, renames)
	}
}

// This one meets the sharing rules of whichever system runs it.
func TestOneNodeReadsWhileTheOtherSwaps(t *testing.T) {
	t.Parallel()
	const epochs = 30
	dir := t.TempDir()
	writer := NewFile(dir, "p")
	current, err := writer.Swap(Value{}, valueAt(1))
	testkit.Must(t, err)
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() {
		reader := NewFile(dir, "p")
		for last := uint64(1); last < epochs && !t.Failed(); {
			got, err := reader.Read()
			if err != nil || got.Epoch < last {
				t.Errorf("after epoch %d it read %+v, error %v", last, got, err)
			}
			last = got.Epoch
		}
	})
	for epoch := uint64(2); epoch <= epochs; epoch++ {
		current, err = writer.Swap(current, valueAt(epoch))
		testkit.Must(t, err)
	}
}
