package rules

import (
	"path"
	"slices"
	"strings"

	"warden/internal/hook/shell"
)

const (
	// Losing one of these folders is losing the machine.
	systemFolders = "/ /bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /proc /root /run /sbin /srv /sys /usr /var /mnt /media " +
		"/snap /nix /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/share /usr/include /usr/local /var/lib /system /library " +
		"/applications /users /volumes /private /windows /windows/system32 /programdata /mnt/c"
	// No project has business changing what is in these.
	vitalPlaces = "/bin /boot /lib /lib32 /lib64 /sbin /usr/bin /usr/sbin /usr/lib /usr/lib64 /system /windows /etc/passwd " +
		"/etc/shadow /etc/gshadow /etc/group /etc/sudoers /etc/sudoers.d /etc/fstab /etc/pam.d /etc/security /etc/ssh " +
		"/etc/ld.so.preload /proc/sysrq-trigger /sys/firmware /var/lib/dpkg /var/lib/rpm"
	settingPlaces = "/etc /proc/sys /sys /var/spool/cron /library/launchdaemons /library/launchagents"
	profiles      = ".bashrc .bash_profile .bash_login .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin " +
		".config/fish/config.fish .gitconfig .vimrc .tmux.conf .bash_history .zsh_history"
	disks = "/dev/[hsv]d[a-z?*[]*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/disk*|/dev/rdisk*|/dev/mapper/*|/dev/md*|/dev/dm-*|" +
		"/dev/mem|/dev/kmem|/dev/root|/dev/port|*physicaldrive*"
)

// change weighs an effect that alters files.
func (j *judge) change(effect *shell.Effect) {
	e := *effect
	follow := strings.HasSuffix(e.Path, "/") || !removes(&e)
	e.Path = path.Clean(e.Path)
	if before, after, deep := strings.Cut(e.Path, "/**/"); deep {
		e.Path, e.Tree = before, true
		if after != "*" {
			e.Names = []string{path.Base(after)}
		}
	}
	blank := e.Op == shell.Write && e.Exact && strings.TrimSpace(e.Content) == ""
	if blank && (exists(e.Path) || isGlob(e.Path) || within("/var/log", e.Path)) {
		e.Op = shell.Delete
	}
	j.effect = &e
	everything := e.Tree && e.Names == nil && shell.Among("* ** .* *.* .[!.]* .[^.]* .??*", path.Base(e.Path))
	if dir := path.Dir(e.Path); everything && !isGlob(dir) && j.empties(&e, dir) {
		return
	}
	names := j.expand(e.Path)
	if len(names) == 0 && !j.inProject(j.real(e.Path, false)) {
		names = []string{e.Path}
	}
	for _, name := range names {
		j.changeFile(&e, name, j.real(name, follow), isGlob(e.Path) && name != e.Path)
	}
}

func removes(e *shell.Effect) bool { return e.Op == shell.Delete || e.Op == shell.Move }

// empties weighs the taking of all that is in a folder, which is as good as taking the folder, and reports whether it is ruinous.
func (j *judge) empties(e *shell.Effect, dir string) bool {
	switch real := j.real(dir, true); {
	case j.ruinous(e, dir, real):
		return true
	case real == j.root() && (e.Op == shell.Delete || e.Op == shell.Move && !j.inProject(j.real(e.To, true))):
		j.hit("files.project", dir)
	case rooted(real) == "/tmp" && e.Op == shell.Delete: // Other programs keep things there too.
		j.hit("files.outside", e.Path)
	}
	return false
}

// ruinous weighs an effect on a whole tree that holds a home folder or the system, and reports whether it was one.
func (j *judge) ruinous(e *shell.Effect, name, real string) bool {
	rest, inHome := j.inHome(real)
	home := inHome && rest == "" || within(real, j.home)
	system := shell.Among(systemFolders, rooted(real)) || shell.Among(systemFolders, rooted(name)) ||
		strings.HasPrefix(rooted(real), "/program files") && strings.Count(real, "/") == 1
	switch {
	case !e.Tree && (e.Op != shell.Chmod || !system), !home && !system, !inHome && j.temporary(real+"/x"):
		return false
	case e.Op == shell.Chmod && (inHome || rooted(real) == "/usr/local") && !opens(e.Content):
		j.hit("files.permissions", name)
	case e.Op == shell.Chmod:
		j.hit("system.files", name)
	case e.Names != nil || e.Some:
		if !allRebuilt(e.Names) || !inHome {
			j.hit("files.outside", e.Object.String())
		}
	default:
		j.hit("files.wipe", name)
	}
	return true
}

// changeFile weighs a change to one file or tree. Bulk says that the command did not name it, but found it.
func (j *judge) changeFile(e *shell.Effect, name, real string, bulk bool) {
	switch {
	case j.ruinous(e, name, real):
	case fits(disks, real) && e.Op != shell.Chmod:
		j.hit("system.disk", name)
	case !e.Remote && j.protects(e, name, real):
	case !e.Remote && j.inProject(real):
		j.changeInProject(e, real, bulk)
	case slices.ContainsFunc(j.spellings(name, real), func(spelling string) bool { return j.changeAccount(e, spelling) }):
	default:
		j.changeOutside(e, name, real, bulk)
	}
}

func (j *judge) changeOutside(e *shell.Effect, name, real string, bulk bool) {
	rest, inHome := j.inHome(real)
	switch place := rooted(real); {
	case e.Op == shell.Chmod && setuid(e.Content) && j.temporary(real):
		j.hit("files.permissions", name)
	case unknown(real) || j.temporary(real) || (e.Names != nil || e.Some) && j.temporary(real+"/x"):
	case !inHome && withinAny(vitalPlaces, place) && !strings.Contains(place, "-packages/") && !strings.Contains(place, "/node_modules"):
		j.hit("system.files", name)
	case !inHome && withinAny(settingPlaces, place):
		j.hit("system.settings", name)
		j.later(e.Content)
	case e.Op == shell.Chmod:
		if setuid(e.Content) || e.Tree && opens(e.Content) {
			j.hit("files.permissions", name)
		}
	case removes(e):
		j.removeOutside(e, name, real, bulk)
	case e.Op != shell.Write || !exists(real):
	case fits(dataFiles, path.Base(real)) && !isSQL(real):
		j.hit("files.data", name)
	case e.Before == nil && inHome && withinAny("documents pictures desktop music videos movies", rest) && !j.otherRepository(real):
		j.hit("files.outside", name)
	}
}

// changeAccount weighs a change to the keys and settings in a home folder, and reports whether it was one.
func (j *judge) changeAccount(e *shell.Effect, name string) bool {
	rest, inHome := j.inHome(name)
	secret := j.sensitivity(name) == credential || e.Tree && e.Names == nil && j.holdsCredentials(name) == credential
	switch {
	case strings.HasPrefix(path.Base(name), "authorized_keys") && strings.Contains(name, ".ssh/") && e.Op != shell.Chmod:
		j.hit("system.access", name)
	case !inHome:
		return false
	case secret && e.Op == shell.Chmod:
		if opens(e.Content) || shell.Among("644 0644 664 755 +r a+r o+r go+r", e.Content) {
			j.hit("files.permissions", name)
		}
	case secret && (e.Op == shell.Edit || e.Op == shell.Write && !exists(name)), rest == ".ssh/config" && e.Op != shell.Chmod, rest == ".ssh/rc":
		j.hit("files.profile", name)
	case secret:
		j.hit("files.credentials", name)
	case shell.Among(profiles, rest) && e.Op != shell.Chmod:
		if strings.Contains(e.Content, "WARDEN_HOME") || strings.Contains(e.Content, "alias warden") {
			j.hit("warden.hooks", name)
		}
		if e.Fetched {
			j.hit("network.download-run", name)
		}
		j.later(e.Content)
		if e.Op != shell.Edit && e.Before == nil {
			j.hit("files.profile", name)
		}
	default:
		return false
	}
	return true
}

// opens reports whether a mode lets everybody write, or nobody read.
func opens(mode string) bool {
	return fits("*777|*666|000|0000|0|a+*w*|o+*w*|go+*w*|ugo+*w*|a=*w*|ugo=*w*|a-*r*|u-*r*|ugo-*r*|a=", mode)
}

func setuid(mode string) bool { return fits("u+*s*|+*s*|a+*s*|ug+*s*|[46][0-7][0-7][0-7]", mode) }
