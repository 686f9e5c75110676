package poison

import (
	"testing"
	"time"
)

func TestACallThatHasEndedBothNodesIsRefusedUnderAnotherKey(t *testing.T) {
	now := time.Unix(1000, 0)
	call := Work{Kind: Call, ID: 7, Attempt: 1}
	again := Work{Kind: Call, ID: 7, Attempt: 2}
	for secondRun, wantRefused := range map[uint64]bool{1: false, 2: true} {
		guard := NewGuard(new(Note))
		guard.Learn([]Death{{Work: call, Run: 1, Unix: now.Unix()}, {Work: call, Run: secondRun, Unix: now.Unix()}})
		if refused := guard.Enter(&again) && guard.Judge(now) != nil; refused != wantRefused {
			t.Errorf("after deaths in runs 1 and %d, it is refused: %t", secondRun, refused)
		}
	}
}
