"""The maps that commit to one winner a step: TMGWR, GNG, GWR and TGNG."""
