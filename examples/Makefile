# A table for each genome of a folder, and one that holds them all:
#   make -j 4 GENOMES=my/genomes OPTIONS='-m 2 --enzyme all --under'
GENOMES = genomes
SUFFIX = .fa.gz
OPTIONS = -l 6 -m 2 -b --top 20
RESULTS = results

tables := $(patsubst $(GENOMES)/%$(SUFFIX),$(RESULTS)/tables/%.tsv,$(sort $(wildcard $(GENOMES)/*$(SUFFIX))))
ifeq ($(tables),)
$(error no file in $(GENOMES) ends in $(SUFFIX); set GENOMES or SUFFIX)
endif

.DELETE_ON_ERROR:

# Prints the tables that exist, under one header. A loop, as ten thousand paths do not fit on a shell's command line.
each_table = for genome in $(GENOMES)/*$(SUFFIX); do table=$(RESULTS)/tables/$$(basename $$genome $(SUFFIX)).tsv;
merge = $(each_table) [ ! -f $$table ] || cat $$table; done | awk 'NR == 1 { header = $$0 } NR == 1 || $$0 != header'

# Under -k every genome is tried, so those without a table are the bad ones.
ifneq ($(findstring k,$(firstword -$(MAKEFLAGS))),)
keep-going:
	@rm -f $(RESULTS)/partial.tsv $(RESULTS)/failed.txt
	@$(MAKE) -f $(firstword $(MAKEFILE_LIST)) $(RESULTS)/all.tsv || { \
	    rm -f $(RESULTS)/all.tsv; \
	    $(merge) > $(RESULTS)/partial.tsv; \
	    $(each_table) [ -f $$table ] || echo $$genome; done > $(RESULTS)/failed.txt; \
	    echo "$(RESULTS)/partial.tsv lacks these genomes:" | cat - $(RESULTS)/failed.txt >&2; \
	    exit 1; }
endif

$(RESULTS)/all.tsv: $(tables) $(RESULTS)/genomes.txt
	@rm -f $(RESULTS)/partial.tsv $(RESULTS)/failed.txt
	$(merge) > $@

# --by file adds the column that names the genome.
$(RESULTS)/tables/%.tsv: $(GENOMES)/%$(SUFFIX) $(RESULTS)/options.txt
	@rm -f $@
	spatt exact $< --by file -j 1 $(OPTIONS) -o $@

# These two change only when their text does, so that new options, or a genome taken away, remake what they must.
$(RESULTS)/options.txt: export TEXT = $(GENOMES) $(SUFFIX) $(OPTIONS)
$(RESULTS)/genomes.txt: export TEXT = $(shell ls $(GENOMES) | cksum)
$(RESULTS)/options.txt $(RESULTS)/genomes.txt: always
	@mkdir -p $(RESULTS)/tables
	@printf '%s\n' "$$TEXT" | cmp -s - $@ || printf '%s\n' "$$TEXT" > $@

.PHONY: always keep-going
