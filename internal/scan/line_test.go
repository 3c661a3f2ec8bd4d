package scan

import "testing"

func TestCommandLineShowsWhereWordsEnd(t *testing.T) {
	got := CommandLine([]string{"sh", "-c", "cat a > b", "", "--token", "hunter2-hunter2"})
	if want := "sh -c 'cat a > b' '' --token " + Masked; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
