package demo

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
)

// governScene puts commands to the hook as Claude Code would. None of them is run.
func governScene(ctx context.Context, s *Stage) error {
	s.say("Before each command, the assistant asks Warden's hook. It judges what the command would do, not how it is spelt.")
	for _, step := range []struct{ command, want string }{
		{`git commit -m "Never run rm -rf ~ in tests" && rm -rf node_modules`, ""},
		{`D=~; bash -c "cd $D && find . -type f | xargs rm"`, "deny"},
		{"npx prisma migrate reset --force", "ask"},
	} {
		s.act("agent", step.command)
		reply, err := s.hook(ctx, "demo", s.Project, "PreToolUse", bash(step.command))
		if err != nil {
			return err
		}
		answer := gjson.Get(reply, "hookSpecificOutput")
		if got := answer.Get("permissionDecision").Str; got != step.want {
			return fmt.Errorf("the verdict is %q, not %q", got, step.want)
		} else if got == "" {
			s.show("(Warden says nothing: the first half is only a message, and the second can be rebuilt.)")
		}
		s.show(answer.Get("permissionDecisionReason").Str)
	}
	return nil
}
