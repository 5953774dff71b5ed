// Package atomicfile replaces a file in a data directory, which one process writes at a time.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Replace leaves either the old file or the new one, whole, synced and readable by its owner alone.
func Replace(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	// Each attempt has a file with a random name, which a killed process leaves behind.
	leftovers, _ := fs.Glob(os.DirFS(dir), "."+filepath.Base(path)+"[0-9]*")
	for _, name := range leftovers {
		_ = os.Remove(filepath.Join(dir, name))
	}
	file, err := renameio.TempFile(dir, path)
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return errors.Join(err, file.Cleanup())
}
