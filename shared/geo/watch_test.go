package geo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// watch must run in a synctest bubble, where a check happens only while the test waits.
func watch(t *testing.T, db *DB) <-chan error {
	reports := make(chan error, 1)
	go db.Watch(t.Context(), time.Minute, func(err error) { reports <- err })
	return reports
}

func wantCountry(t *testing.T, db *DB, want string) {
	t.Helper()
	if got := db.Lookup(visitor).Country; got != want {
		t.Errorf("country is %q, want %q", got, want)
	}
}

func TestAChangedFileIsReloaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, countryDatabase(t, "KE"))
		reports := watch(t, db)
		wantCountry(t, db, "KE")

		must(t, os.Rename(write(t, countryDatabase(t, "PE")), db.path))
		must(t, <-reports)
		wantCountry(t, db, "PE")

		must(t, os.WriteFile(db.path, countryDatabase(t, "NZ"), 0o600))
		// Two writes this close together may otherwise share a timestamp.
		must(t, os.Chtimes(db.path, time.Time{}, time.Now()))
		wantCountry(t, db, "PE")
		must(t, <-reports)
		wantCountry(t, db, "NZ")
	})
}

func TestAFailedReloadKeepsTheLastGoodFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, countryDatabase(t, "KE"))
		reports := watch(t, db)

		must(t, os.Truncate(db.path, 100))
		if <-reports == nil {
			t.Error("a truncated file was reported as loaded")
		}
		wantCountry(t, db, "KE")

		must(t, os.WriteFile(db.path, countryDatabase(t, "PE"), 0o600))
		must(t, <-reports)
		wantCountry(t, db, "PE")
	})
}

func TestAFileThatComesBackIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, countryDatabase(t, "KE"))
		reports := watch(t, db)

		must(t, os.Rename(db.path, db.path+".away"))
		if err := <-reports; !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, want a missing file", err)
		}
		wantCountry(t, db, "KE")

		must(t, os.Rename(db.path+".away", db.path))
		must(t, <-reports)
	})
}

func TestWatchIsSilentUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, db := range []*DB{open(t, countryDatabase(t, "KE")), nil} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			db.Watch(ctx, time.Minute, func(err error) { t.Errorf("an unchanged file was reloaded: %v", err) })
			if ctx.Err() == nil {
				t.Error("Watch returned early")
			}
			cancel()
		}
	})
}

func TestLookupsGoOnDuringReloads(t *testing.T) {
	db := open(t, countryDatabase(t, "KE"))
	var readers sync.WaitGroup
	defer readers.Wait()
	for range 4 {
		readers.Go(func() {
			for range 5000 {
				wantCountry(t, db, "KE")
			}
		})
	}
	for range 10 {
		must(t, db.load())
	}
}
