package store_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"odw-wasm/hostbridge/internal/runs"
	"odw-wasm/hostbridge/internal/store"
	"odw-wasm/hostbridge/internal/sys/home"
)

func TestAPageOfOneFoldersRuns(t *testing.T) {
	t.Parallel()
	db, err := store.Open(home.Dir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const mine = `C:\work\"é" & <co>`
	for i := range 9 {
		journal, err := db.Create(&runs.Run{Name: strconv.Itoa(i), Dir: []string{mine, filepath.Join(mine, "sub")}[i%2]}, nil)
		if err != nil || journal.Close() != nil {
			t.Fatal(err)
		}
	}
	listed, err := db.ListIn(mine, 1, 2)
	if err != nil || len(listed) != 2 || listed[0].Name != "6" || listed[1].Name != "4" {
		t.Errorf("got %+v, %v", listed, err)
	}
}
