package simulation

import (
	"fmt"
	"strings"

	"starter/internal/base/value"
	"starter/internal/terraform/tfstate"
)

const addressFormat = "10.0.0.%d"

func addressOf(host int) string { return fmt.Sprintf(addressFormat, host) }

// planFiles returns the YAML of the plan and of its sub-plans, by file name.
func (e estate) planFiles() map[string]string {
	files := map[string]string{}
	files["plan.yaml"] = "starter: 1\nsteps:\n" + listText(e.Steps, "  ", "", files)
	return files
}

// listText writes steps. items is the text that gives the items of all the loops round them.
func listText(list []step, indent, items string, files map[string]string) string {
	var text strings.Builder
	for at, s := range list {
		fmt.Fprintf(&text, "%s- name: %s\n", indent, s.name())
		key := func(wanted bool, format string, values ...any) {
			if wanted {
				fmt.Fprintf(&text, indent+"  "+format+"\n", values...)
			}
		}
		nameOf := func(id int) string { return list[max(indexOf(list, id), 0)].name() }
		var needs []string
		for earlier, other := range list[:at] {
			if follows(list, at, earlier) {
				needs = append(needs, other.name())
			}
		}
		items, used := items, "-"
		if s.Items != "" {
			items += "${{ item }}"
		}
		if s.Uses != 0 {
			used = fmt.Sprintf("-${{ steps.%s.on[target.name].stdout }}", nameOf(s.Uses))
		}
		key(s.Beside || at > 0 && list[at-1].Beside, "needs: [%s]", strings.Join(needs, ", "))
		key(s.Targets != "", "targets: %s", s.Targets)
		key(s.Items != "", `for_each: ["%s"]`, strings.Join(strings.Split(s.Items, ""), `", "`))
		key(s.Batch > 0, "batch: %d", s.Batch)
		key(s.Always, "always: true")
		key(s.Catch, "catch_errors: true")
		key(s.MaxFailures > 0, "max_failures: %d", s.MaxFailures)
		key(s.Lock != "", "lock: %s", s.Lock)
		key(s.Retry > 0, "retry: {attempts: %d, delay: 1s}", s.Retry)
		key(s.Idempotent, "idempotent: true")
		key(s.OnBalancer, "run_on: balancer")
		key(s.Undoes != 0, "undoes: %s", nameOf(s.Undoes))
		key(s.Handler, "on_change: [%s]", nameOf(s.OnChange))
		key(s.OnChange != 0 && !s.Handler, "when: steps.%s.on[target.name].changed", nameOf(s.OnChange))
		switch {
		case s.SubPlan:
			file := fmt.Sprintf("sub%d.yaml", s.ID)
			key(true, "plan: %s", file)
			key(items != "", `parameters: {items: "%s"}`, items)
			files[file] = "starter: 1\nparameters:\n  items: {type: String, default: ''}\nsteps:\n" +
				listText(s.Steps, "  ", map[bool]string{true: "${{ params.items }}"}[items != ""], files)
		case s.Steps != nil:
			key(true, "steps:")
			text.WriteString(listText(s.Steps, indent+"    ", items, files))
		case s.File:
			key(true, `content: "%d%s"`, s.Version, used)
			key(true, `destination: "/%d/file%s%s"`, s.ID, items, strings.Repeat("${{ '' }}", s.Rewrites))
			key(s.Rewrites > 0, "run_as: user%d", s.Rewrites)
		default:
			key(true, "command: step %d", s.ID)
			key(true, `env_vars: {INPUT: "%d%s", ITEMS: "%s", HOST: "%s"}`, s.Version, used, items, map[bool]string{true: "${{ target.host }}"}[s.OnBalancer])
		}
	}
	return text.String()
}

func (e estate) inventoryText(fromState bool) string {
	text := fmt.Sprintf("targets:\n  - {name: balancer, uri: %s}\ngroups:\n", addressOf(balancer))
	for _, group := range []string{"a", "b"} {
		var targets []string
		for _, h := range e.group(group) {
			targets = append(targets, fmt.Sprintf("{name: %s, uri: %s}", h.name(), addressOf(h.ID)))
		}
		if fromState {
			targets = []string{fmt.Sprintf("{_plugin: terraform, dir: ., resource_type: %s, target_mapping: {name: name, uri: ip}}", group)}
		}
		text += fmt.Sprintf("  - {name: %s, targets: [%s]}\n", group, strings.Join(targets, ", "))
	}
	return text
}

// inState returns a group as Terraform's state has it. replaced counts each host's earlier machines.
func (e estate) inState(group string, replaced map[int]int) (found []tfstate.Found) {
	for _, h := range e.group(group) {
		found = append(found, tfstate.Found{
			Target:  value.Map(value.Fields{"name": value.String(h.name()), "uri": value.String(addressOf(h.ID))}),
			Machine: fmt.Sprintf("machine.host[%d]#%d", h.ID, replaced[h.ID]),
		})
	}
	return found
}
