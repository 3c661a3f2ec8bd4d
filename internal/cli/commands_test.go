package cli

import "testing"

func TestCommandsAreListedUnderTheirNames(t *testing.T) {
	for _, g := range groups() {
		for _, c := range g.commands {
			if built := c.build().Name(); built != c.name {
				t.Errorf("%s is listed as %s", built, c.name)
			}
		}
	}
}
