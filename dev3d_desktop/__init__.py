"""dev3d desktop: a company of LLM agents in a live 3D office."""
