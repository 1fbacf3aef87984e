"""XML templates as frozen, validated values."""
