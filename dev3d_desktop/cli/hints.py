"""How each remedy is carried out from a terminal."""

from dev3d_desktop.domain.remedies import Remedy, RemedyKind

_HINTS: dict[RemedyKind, str] = {
    "list_runs": "`dev3d runs` lists them.",
    "list_models": "`dev3d models` lists them.",
    "list_facts": "`dev3d memory` lists them.",
    "examine": "`dev3d doctor` says more.",
    "follow_up": "Use `dev3d continue {} TEXT`.",
    "hire": "Run `dev3d extensions hire {}`.",
    "give_check": "Give one with --check.",
    "raise_monthly_budget": "It is monthly_budget_usd in {}.",
    "allow_remote": "To allow them, give `--remote always`.",
    "confirm_provider": "Run `dev3d extensions confirm {}`.",
    "set_address": "That is base_url under [providers.{}] in config.toml.",
    "set_key": "In config.toml, a provider's api_key_env names the variable that holds its key.",
    "set_prices": 'Prices are input_price and output_price under [models."{}"] in config.toml.',
}


def hinted(message: str, remedy: Remedy | None) -> str:
    return f"{message} {_HINTS[remedy.kind].format(remedy.subject)}" if remedy else message
