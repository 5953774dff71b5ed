package front

import (
	"log/slog"
	"syscall"
)

// ownFiles is what the edge keeps for its spool, its metrics, Redis and control.
const ownFiles = 512

// connectionLimit lowers the wanted limit to what the process may have open, so
// that a crowd of visitors cannot take the descriptors that the edge itself needs.
func connectionLimit(wanted int) int {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return wanted
	}
	room := files.Cur - min(ownFiles, files.Cur/2)
	if room >= uint64(wanted) {
		return wanted
	}
	slog.Info("the limit on open files allows fewer connections than --max-connections",
		"files", files.Cur, "connections", room)
	return int(room)
}
