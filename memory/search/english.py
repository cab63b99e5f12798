"""What the search knows about English beyond a stemmer, and the filler words of a few other languages."""

# Left out of a question, unless it has no other words. They stay in the index.
FILLER = """
a about above after again against ago all also am an and any anything are arent as at be because been before
being below between both but by can cant could did didnt do does doesnt doing done dont down during each either
else ever every few for from had has hasnt have havent having he her here hers herself him himself his how i id
if im in into is isnt it its itself ive just kind let many may me might more most much must my myself no nor
not of off on once only or other our ours out over own please same shall she should so some something such than
that the their theirs them themselves then there these they this those through to too under until up upon us
very was wasnt we were what whats when where whether which while who whom whose why will with would yet you
your yours
"""
FOREIGN_FILLER = """
ao aos com como da das de dos ela ele em essa esse esta este eu foi foram meu minha na nas nos nossa nosso o onde
os ou para pela pelo por pra quais qual quando quanto quantos quantas que quem sao se sobre sua seu tem um uma
cual cuando del donde el en es fue la las los una y
das dem den der des ein eine ich ist mit und von wann warum welche wer wie wir wo zu
au avec ce dans du est et je le les nous pour quand quel quelle qui quoi sur une
"""

# Words that frame a question about the past. A note rarely uses them, so their absence means nothing.
FRAMING = """
according agree ask conversation decide decision describe detail discuss everything explain find give happen
know likely list memory mention note overview recall recap recent recently remember remind say session show
summarize summarise summary talk tell thing think type
"""

# With a period and nothing else, these ask for an overview: "what did we work on last week".
ACTIVITY = """
accomplish achieve activity catch change entry event fact finish get go highlight learn log new policy
preference progress report review stuff update work write make
"""

# Anything can be asked in these words, so a memory that lacks one may well hold the answer.
EVERYDAY = """
actually add already always amount another around away back become begin best better big bring call called
change check choose come current currently day different end enough exactly feel first fix follow get go good
handle help important instead keep last late later latest leave like little live long look main make matter mean
move name need never new next now number often old one option pick place plan prefer problem put really reason
right run see set small start still stuff take time try turn two use usually want way well work
"""

FIRST_PERSON = "i im ive my me mine we our weve us eu meu minha 我"
SECOND_PERSON = "you your youre youve voce 你"
TIME_WORDS = """
yesterday today tonight tomorrow ago last next since recently week weekend month year morning evening night
monday tuesday wednesday thursday friday saturday sunday january february march april june july august
september october november december
"""
NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve twenty thirty hundred thousand twice"

# Each group is a base form and then its irregular forms, which no stemmer joins.
_IRREGULAR = """
begin began begun, become became, bite bitten, blow blew blown, break broke broken, bring brought, build built,
burn burnt, buy bought, catch caught, choose chose chosen, come came, deal dealt, dig dug, draw drew drawn,
dream dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
fight fought, find found, fly flew flown, forbid forbade forbidden, forget forgot forgotten, freeze froze frozen,
get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden,
hold held, keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost, make made,
mean meant, meet met, pay paid, rebuild rebuilt, rewrite rewrote rewritten, ride rode ridden, ring rang rung,
rise risen, run ran, say said, see saw seen, seek sought, sell sold, send sent, shake shook shaken, shoot shot,
show shown, shrink shrank shrunk, sing sang sung, sink sank sunk, sit sat, sleep slept, speak spoke spoken,
spend spent, stand stood, steal stole stolen, stick stuck, strike struck, swim swam swum, take took taken,
teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood,
wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn, write wrote written,
child children, person people, man men, woman women, foot feet, tooth teeth, mouse mice, wife wives,
index indices, analysis analyses, criterion criteria
"""
BASE_FORMS = {form: group.split()[0] for group in _IRREGULAR.split(",") for form in group.split()[1:]}
