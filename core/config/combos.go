package config

import (
	"slices"
	"strings"

	"odw-wasm/core/abi"
)

// checkCombos drops each bad combo at load, and refuses the first at write.
func (r *reader) checkCombos(combos *place, providers providerNames) *problem {
	places, aliases := map[string]*place{}, map[string]bool{}
	for _, at := range combos.children() {
		places[at.key] = at
	}
	var kept abi.Ordered[abi.Combo]
	for _, entry := range r.config.Combos {
		at, combo := places[entry.Key], &entry.Value
		combo.Alias = strings.TrimSpace(combo.Alias)
		bad := checkCombo(at, combo, providers)
		if bad == nil && combo.Alias != "" && aliases[combo.Alias] {
			bad = at.member("alias").problem("is already another combo's alias")
		}
		if bad == nil {
			aliases[combo.Alias] = true
			kept = append(kept, entry)
		} else if !r.forgive(bad, at) {
			return bad
		}
	}
	r.config.Combos = kept
	return nil
}

func checkCombo(at *place, combo *abi.Combo, providers providerNames) *problem {
	switch {
	case !validName(at.key):
		return at.problem("a combo's id is %s, and starts with a letter or digit", nameRule)
	case providers[at.key]:
		return at.problem("is already a provider's name")
	case len(combo.Targets) == 0:
		return at.member("targets").problem("must list at least one model")
	}
	seen := map[[2]string]bool{}
	for i, item := range at.member("targets").children() {
		target := combo.Targets[i]
		if bad := providers.checkModel(item, target.Provider, "model", target.Model); bad != nil {
			return bad
		}
		pair := [2]string{target.Provider, target.Model}
		if seen[pair] {
			return item.problem("repeats an earlier target")
		}
		seen[pair] = true
	}
	if bad := checkDisplayName(at, combo.DisplayName); bad != nil {
		return bad
	}
	return checkComboAlias(at, combo)
}

func checkComboAlias(at *place, combo *abi.Combo) *problem {
	first, second, slashed := strings.Cut(combo.Alias, "/")
	native := !slashed && slices.ContainsFunc([]string{"gpt-", "o1-", "o3-", "o4-", "codex-"}, func(prefix string) bool {
		return strings.HasPrefix(first, prefix)
	})
	switch {
	case combo.NativeAlias && !native:
		return at.member("nativeAlias").problem("is only for an alias that names one of Codex's own models")
	case combo.Alias == "":
		return nil
	case !validName(first) || slashed && !validName(second):
		return at.member("alias").problem("must be one name of %s, or two joined by a slash", nameRule)
	case first == "combo":
		return at.member("alias").problem("cannot be combo or start with combo/")
	case slices.Contains([]string{"default", "inherit", "planning", "fallback"}, combo.Alias):
		return at.member("alias").problem("names an entry of models; set that entry to the combo instead")
	case native && (!combo.NativeAlias || strings.TrimSpace(combo.DisplayName) == ""):
		return at.member("alias").problem("looks like one of Codex's own models, so it needs nativeAlias: true and a displayName")
	}
	return nil
}
