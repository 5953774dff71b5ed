package front

import (
	"math"
	"syscall"
	"testing"
)

func TestVisitorsCannotTakeEveryDescriptor(t *testing.T) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		t.Fatal(err)
	}
	if got := connectionLimit(math.MaxInt); files.Cur-uint64(got) < min(ownFiles, files.Cur/2) {
		t.Errorf("%d connections of %d files", got, files.Cur)
	}
	if got := connectionLimit(10); got != 10 {
		t.Errorf("a limit of 10 became %d", got)
	}
}
