"""What a stemmer does not know about English."""

_STOP_WORDS = """
    a about after all also am an and any are as at be because been before being both but by can could d did do does
    doing during each for from had has have having he her here hers him his how i if in into is it its just ll m me
    might more most my of on or other our re s shall she should so some such t than that the their them then there these
    they this those to us ve very was we were what when where whether which while who whom whose why will with would you
    your
"""

# Each group is a word and its irregular forms. Forms that are also other words (left, bit, saw, rose) are not here.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fight fought,
    fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, learn learnt, lose lost, make made,
    man men, mean meant, meet met, overwrite overwrote overwritten, pay paid, person people, rebuild rebuilt,
    rewrite rewrote rewritten, ride rode ridden, run ran, say said, see seen, sell sold, send sent, show shown,
    sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    stick stuck, swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke, wear wore worn, woman women, write wrote written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
